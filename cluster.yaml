# A Ray cluster on AWS: ray up cluster.yaml. docs/clusters.md explains it, and gives the form for your own machines.
# Replace every value that holds REPLACE. First run `ray get-auth-token --generate` and `pip wheel --no-deps -w dist .`
cluster_name: clinray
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
      SubnetIds: [subnet-REPLACE]  # private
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
      InstanceMarketOptions: {MarketType: spot}  # a lost node costs only its current shard or checkpoint
  gpu:  # for Ray Train
    min_workers: 0
    max_workers: 2
    resources: {}
    node_config:
      <<: *node
      InstanceType: g5.2xlarge

# Only the wheel and the token are copied, never the checkout with whatever data lies in it.
file_mounts:
  ~/dist: ./dist
  ~/.ray/auth_token: ~/.ray/auth_token

setup_commands:
  - sudo apt-get update && sudo apt-get install -y nfs-common python3-venv
  - >-
    mountpoint -q /mnt/shared || (sudo mkdir -p /mnt/shared &&
    sudo mount -t nfs4 -o nfsvers=4.1,hard fs-REPLACE.efs.us-east-1.amazonaws.com:/ /mnt/shared &&
    sudo chown ubuntu /mnt/shared && chmod 700 /mnt/shared)
  - python3 -m venv ~/clinray-env && ~/clinray-env/bin/pip install boto3 ~/dist/clinray-*.whl
  - ~/clinray-env/bin/pip install --force-reinstall --no-deps ~/dist/clinray-*.whl
  - >-
    grep -q clinray-env ~/.bashrc || echo 'export PATH=~/clinray-env/bin:$PATH CLINRAY_RUNS=/mnt/shared/runs
    MLFLOW_TRACKING_URI=http://127.0.0.1:5000 MLFLOW_DISABLE_TELEMETRY=true
    RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0' >> ~/.bashrc
head_setup_commands: []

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
