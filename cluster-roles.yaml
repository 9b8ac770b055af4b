# The roles that cluster.yaml names, as a CloudFormation template. docs/clusters.md gives the command that makes them.
AWSTemplateFormatVersion: "2010-09-09"
Description: Roles for the head and the workers of a clinray cluster

Parameters:
  ClusterName: {Type: String, Default: clinray, Description: The cluster_name in cluster.yaml}
  DataBucket: {Type: String, Description: The bucket that every node may read}
  ResultsBucket: {Type: String, Default: "", Description: "A bucket that every node may write, if --out is not on EFS"}
  Subnet: {Type: "AWS::EC2::Subnet::Id", Description: As in cluster.yaml}
  SecurityGroup: {Type: "AWS::EC2::SecurityGroup::Id", Description: As in cluster.yaml}
  Image: {Type: "AWS::EC2::Image::Id", Description: As in cluster.yaml}

Conditions:
  WritesResults: {"Fn::Not": [{"Fn::Equals": [{Ref: ResultsBucket}, ""]}]}

Resources:
  ReadData:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [{Ref: Head}, {Ref: Worker}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:ListBucket, s3:GetObject]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:s3:::${DataBucket}
              - Fn::Sub: arn:${AWS::Partition}:s3:::${DataBucket}/*

  WriteResults:
    Type: AWS::IAM::ManagedPolicy
    Condition: WritesResults
    Properties:
      Roles: [{Ref: Head}, {Ref: Worker}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:s3:::${ResultsBucket}
              - Fn::Sub: arn:${AWS::Partition}:s3:::${ResultsBucket}/*

  Autoscale:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [{Ref: Head}]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: Look  # EC2 cannot limit these to some instances.
            Effect: Allow
            Action: [ec2:DescribeInstances, ec2:DescribeInstanceTypes]
            Resource: ["*"]
          - Sid: StartOnlyThisClustersInstances
            Effect: Allow
            Action: [ec2:RunInstances]
            Resource: [{"Fn::Sub": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*"}]
            Condition: {StringEquals: {"aws:RequestTag/ray-cluster-name": {Ref: ClusterName}}}
          - Sid: StartThemOnlyHere
            Effect: Allow
            Action: [ec2:RunInstances]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}::image/${Image}
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:*:subnet/${Subnet}
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:*:security-group/${SecurityGroup}
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:key-pair/ray-autoscaler_*
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*
              - Fn::Sub: arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
          - Sid: TagThemAsTheyStart
            Effect: Allow
            Action: [ec2:CreateTags]
            Resource: [{"Fn::Sub": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*"}]
            Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
          - Sid: TagAndEndOnlyThose
            Effect: Allow
            Action: [ec2:CreateTags, ec2:TerminateInstances]
            Resource: [{"Fn::Sub": "arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*"}]
            Condition: {StringEquals: {"aws:ResourceTag/ray-cluster-name": {Ref: ClusterName}}}
          - Sid: GiveThemTheWorkersRole
            Effect: Allow
            Action: [iam:PassRole]
            Resource: [{"Fn::GetAtt": [Worker, Arn]}]
            Condition: {StringEquals: {"iam:PassedToService": ec2.amazonaws.com}}
          - Sid: FirstSpotInstanceOfTheAccount
            Effect: Allow
            Action: [iam:CreateServiceLinkedRole]
            Resource:
              - Fn::Sub: arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/spot.amazonaws.com/*
            Condition: {StringEquals: {"iam:AWSServiceName": spot.amazonaws.com}}

  Head:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]
  Worker:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]

  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: {"Fn::Sub": "${ClusterName}-head"}, Roles: [{Ref: Head}]}
  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: {"Fn::Sub": "${ClusterName}-worker"}, Roles: [{Ref: Worker}]}
