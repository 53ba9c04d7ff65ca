#!/bin/bash
# Run a command, as root, beside a one-node SLURM that nothing outside its network namespace can see.
# Debian packages: slurmctld slurmd slurm-client munge iproute2
set -euo pipefail

if [ "${1:-}" != --inside ]; then
  exec unshare --net bash "$0" --inside "$@"
fi
shift

home=$(mktemp -d)
node=$(hostname -s)
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$home"
}
trap stop EXIT
chmod 755 "$home"
mkdir "$home/bin" "$home/state" "$home/spool"

# Name resolution refuses to work while 127.0.0.1 is the only address.
ip link set lo up
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF="$home/slurm.conf"
printf '%s\n' >"$SLURM_CONF" \
  "ClusterName=ridgelab" \
  "SlurmctldHost=$node(127.0.0.1)" \
  "NodeName=$node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000" \
  "PartitionName=all Nodes=ALL Default=YES State=UP" \
  "SlurmUser=root" \
  "AuthInfo=socket=$home/munge.socket" \
  "StateSaveLocation=$home/state" \
  "SlurmdSpoolDir=$home/spool" \
  "SlurmctldPidFile=$home/controller.pid" \
  "SlurmdPidFile=$home/node.pid" \
  "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny" \
  "SlurmdParameters=config_overrides" \
  "SchedulerParameters=batch_sched_delay=0" \
  "SelectType=select/cons_tres" \
  "SelectTypeParameters=CR_CPU" \
  "ProctrackType=proctrack/linuxproc" \
  "TaskPlugin=task/none" \
  "MpiDefault=none" \
  "ReturnToService=2"

# Snakemake clears SLURM_CONF before it calls srun, so a stand-in puts it back.
cat >"$home/bin/srun" <<END
#!/bin/sh
exec env SLURM_CONF="$SLURM_CONF" "$(command -v srun)" "\$@"
END
chmod +x "$home/bin/srun"
export PATH="$home/bin:$PATH"

start() {
  "$@" >>"$home/daemons.log" 2>&1 &
  daemons+=($!)
}
mungekey --create --keyfile="$home/munge.key"
start munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
  --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
timeout 10 sh -c "until [ -S '$home/munge.socket' ]; do sleep 0.1; done"
start slurmctld -D -c
start slurmd -D -c
# shellcheck disable=SC2016
if ! timeout 60 sh -c 'until [ "$(timeout 2 sinfo -h -o %t 2>/dev/null)" = idle ]; do sleep 0.2; done'; then
  cat "$home/daemons.log" >&2
  exit 1
fi

"$@"
