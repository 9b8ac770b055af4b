# A Ray cluster on AWS: ray up cluster.yaml. docs/clusters.md explains it; cluster-local.yaml is for your own machines.
# Replace every value that holds REPLACE. First make the roles in cluster-roles.yaml, and run
# `pip wheel --no-deps -w dist .`
cluster_name: clinray  # The head's role lets it start and end only the instances that are tagged with this name.
auth_mode: token  # `ray up` makes ~/.ray/auth_token if there is none, and copies it to every node
max_workers: 10
idle_timeout_minutes: 10

provider:
  type: aws
  region: us-east-1
  use_internal_ips: true  # reach the subnet through your VPN or bastion; no node gets a public address
  cache_stopped_nodes: false  # a stopped node would keep its disk, and the scratch files on it

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # the driver and MLflow live here, so it takes no tasks
    node_config: &node
      InstanceType: m6i.2xlarge
      ImageId: ami-REPLACE  # Ubuntu 24.04 with NVIDIA's driver, such as the Deep Learning Base GPU AMI
      # Without a group of your own, Ray makes one that opens SSH to the world. This one should admit only SSH from
      # your network, and anything from its own members.
      SecurityGroupIds: [sg-REPLACE]
      # Private, with a route to a NAT gateway: every new node installs from apt and PyPI, and the head calls EC2.
      SubnetIds: [subnet-REPLACE]
      # Without roles of your own, Ray gives the head all of EC2 and S3, and the workers nothing.
      IamInstanceProfile: {Arn: "arn:aws:iam::REPLACE-account:instance-profile/clinray-head"}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}
  cpu:  # for Ray Data, folds and trials
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      <<: *node
      InstanceType: m6i.4xlarge
      IamInstanceProfile: {Arn: "arn:aws:iam::REPLACE-account:instance-profile/clinray-worker"}
      InstanceMarketOptions: {MarketType: spot}  # a lost node costs only its current shard or checkpoint
  gpu:  # for Ray Train
    min_workers: 0
    max_workers: 2
    resources: {}
    node_config:
      <<: *node
      InstanceType: g5.2xlarge
      IamInstanceProfile: {Arn: "arn:aws:iam::REPLACE-account:instance-profile/clinray-worker"}

# Only the wheel and the jobs' scripts are copied, never the checkout with whatever data lies in it.
file_mounts:
  ~/dist: ./dist
  ~/jobs: ./jobs
rsync_exclude: ["*.csv*", "*.jsonl*", "*.parquet", __pycache__]
# The head lists what it has installed, and each worker gets the list: Ray refuses a node with another version.
cluster_synced_files: [~/clinray-versions.txt]

setup_commands:
  - sudo apt-get update && sudo apt-get install -y nfs-common python3-venv
  - >-
    mountpoint -q /mnt/shared || (sudo mkdir -p /mnt/shared &&
    sudo mount -t nfs4 -o nfsvers=4.1,hard fs-REPLACE.efs.us-east-1.amazonaws.com:/ /mnt/shared &&
    sudo chown ubuntu /mnt/shared && chmod 700 /mnt/shared)
  - >-
    echo 'export PATH=~/clinray-env/bin:$PATH CLINRAY_RUNS=/mnt/shared/runs
    MLFLOW_TRACKING_URI=http://127.0.0.1:5000 MLFLOW_DISABLE_TELEMETRY=true RAY_AUTH_MODE=token
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/' > ~/clinray.env
  - grep -qs clinray.env ~/.bashrc || echo '. ~/clinray.env' >> ~/.bashrc
  - python3 -m venv ~/clinray-env
head_setup_commands:
  - ~/clinray-env/bin/pip install boto3 ~/dist/clinray-*.whl
  - ~/clinray-env/bin/pip install --force-reinstall --no-deps ~/dist/clinray-*.whl
  - ~/clinray-env/bin/pip freeze --exclude clinray > ~/clinray-versions.txt
worker_setup_commands:
  - ~/clinray-env/bin/pip install --no-deps -r ~/clinray-versions.txt
  - ~/clinray-env/bin/pip install --force-reinstall --no-deps ~/dist/clinray-*.whl

head_start_ray_commands:
  - >-
    curl -sf http://127.0.0.1:5000/health || (MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false setsid nohup mlflow server
    --host 127.0.0.1 --port 5000 --workers 1 --backend-store-uri sqlite:///$HOME/mlflow.db
    --artifacts-destination /mnt/shared/mlflow-artifacts > ~/mlflow.log 2>&1 &)
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
