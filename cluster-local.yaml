# A Ray cluster on your own machines, over SSH: ray up cluster-local.yaml. docs/clusters.md explains it.
# Replace every value that holds REPLACE. First run `pip wheel --no-deps -w dist .`
# Use an account that runs no other Ray, since `ray up` and `ray down` stop all of that account's.
cluster_name: clinray
auth_mode: token  # `ray up` makes ~/.ray/auth_token if there is none, and copies it to every machine

provider:
  type: local
  head_ip: REPLACE-head-address
  worker_ips: [REPLACE-worker-addresses]

auth:
  ssh_user: REPLACE-user
  ssh_private_key: REPLACE-key-file  # It is copied to the head, which starts the workers, so make one for this alone.

# Only the wheel and the jobs' scripts are copied, never the checkout with whatever data lies in it.
file_mounts:
  ~/dist: ./dist
  ~/jobs: ./jobs
rsync_exclude: ["*.csv*", "*.jsonl*", "*.parquet", __pycache__]
# The head lists what it has installed, and each worker gets the list: Ray refuses a node with another version.
cluster_synced_files: [~/clinray-versions.txt]

setup_commands:
  # The folder must be mounted on every machine. MLflow's database is on the head's own disk, where SQLite is safe.
  - test -w REPLACE-shared-folder
  - >-
    echo 'export PATH=~/clinray-env/bin:$PATH CLINRAY_RUNS=REPLACE-shared-folder/runs
    MLFLOW_TRACKING_URI=sqlite:///$HOME/mlflow.db MLFLOW_DISABLE_TELEMETRY=true RAY_AUTH_MODE=token
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/' > ~/clinray.env
  - grep -qs clinray.env ~/.bashrc || echo '. ~/clinray.env' >> ~/.bashrc
  - python3 -m venv ~/clinray-env
head_setup_commands:
  - ~/clinray-env/bin/pip install ~/dist/clinray-*.whl
  - ~/clinray-env/bin/pip install --force-reinstall --no-deps ~/dist/clinray-*.whl
  - ~/clinray-env/bin/pip freeze --exclude clinray > ~/clinray-versions.txt
worker_setup_commands:
  - ~/clinray-env/bin/pip install --no-deps -r ~/clinray-versions.txt
  - ~/clinray-env/bin/pip install --force-reinstall --no-deps ~/dist/clinray-*.whl

# The head runs Ray's older autoscaler, because the newer one never starts this provider's workers.
# torch would look for the other machines by their names, which Debian and Ubuntu give a loopback address.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)"; RAY_enable_autoscaler_v2=0
    GLOO_SOCKET_IFNAME=$(ip -o address show to REPLACE-head-address | cut -d' ' -f2)
    ray start --head --node-ip-address=REPLACE-head-address --port=6379 --object-manager-port=8076
    --dashboard-host=127.0.0.1 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n "$(ulimit -Hn)";
    GLOO_SOCKET_IFNAME=$(ip -o route get $RAY_HEAD_IP | grep -oP 'dev \K\S+')
    ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076 --disable-usage-stats
