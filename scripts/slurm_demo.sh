#!/usr/bin/env bash
# Runs the demo on a private one-node SLURM and again locally, and compares the tables.
# Usage: [PROFILE=slurm] scripts/slurm_demo.sh [heschl's arguments, for both runs]
# Needs Debian's slurm-wlm and munge, and heschl with its cluster extra on PATH.
set -euo pipefail
PATH=$PATH:/usr/sbin

for program in heschl munged slurmctld slurmd; do
    command -v $program >/dev/null || { echo "$program is not on PATH." >&2; exit 1; }
done
# SLURM listens on the address of the host's name.
node=$(hostname -s)
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 {print $1}')
if [[ $address != 127.* ]]; then
    echo "$node is $address, so SLURM would not stay on loopback. Map it to 127.0.1.1 in /etc/hosts." >&2
    exit 1
fi

work=$(mktemp -d)
export SLURM_CONF=$work/slurm.conf
daemons=()
stop() {
    status=$?
    set +e
    if ((${#daemons[@]} == 3)); then
        timeout 10 scancel --me
        for _ in {1..40}; do [[ $(timeout 5 squeue --noheader) ]] && sleep 1 || break; done
    fi
    for pid in "${daemons[@]}"; do kill "$pid" && wait "$pid"; done
    if ((status == 0)); then rm -rf "$work"; else echo "Failed. The logs are in $work." >&2; fi
    exit $status
}
trap stop EXIT
trap 'exit 130' INT TERM

mkdir "$work"/{bin,state,spool,cluster,local}
read -r control_port node_port < <(python3 -c '
import socket
free = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(server.getsockname()[1] for server in free))')
cat >"$SLURM_CONF" <<EOF
ClusterName=demo
SlurmctldHost=$node($address)
SlurmctldPort=$control_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=86400
NodeName=$node NodeAddr=$address CPUs=$(nproc --all) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=demo Nodes=ALL Default=YES
EOF
# Snakemake drops SLURM_CONF before it calls srun, which would then look for the site's cluster.
printf '#!/usr/bin/env bash\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$work/bin/srun"
chmod +x "$work/bin/srun"
PATH=$work/bin:$PATH

# The newest daemon comes first, so that they stop in reverse order.
start() {
    "$@" >"$work/$1.log" 2>&1 &
    daemons=($! "${daemons[@]}")
}
await() {
    for _ in {1..60}; do "$@" && return || sleep 0.5; done
    echo "SLURM did not start." >&2
    return 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }

(umask 077 && head -c 128 /dev/urandom >"$work/munge.key")
# munged wants its socket in a folder that all can enter; --force lets it stay private.
start munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munged.pid" --seed-file="$work/munged.seed"
await test -S "$work/munge.socket"
start slurmctld -D
start slurmd -D -N "$node"
await node_is_idle

# Without accounting there is no sacct, and no account to name.
cd "$work/cluster"
heschl "$@" --profile "${PROFILE:-slurm}" --cores "$(nproc --all)" --retries 0 \
    --slurm-status-command squeue --slurm-no-account
submitted=$(squeue --noheader --states=completed | wc -l)
((submitted > 0)) || { echo "No job ran on SLURM." >&2; exit 1; }

cd "$work/local"
heschl "$@" --cores "$(nproc --all)"
tables=$(find results -name scores.tsv -o -name accuracy.tsv)
[[ $tables ]] || { echo "The run made no scores to compare." >&2; exit 1; }
for table in $tables; do
    cmp "$table" "../cluster/$table"
    echo "$table: identical, locally and through $submitted SLURM jobs."
done
