#!/usr/bin/env bash
# Runs tomogl submit on a real Slurm of one node, kills and requeues a task, and
# compares the volume with a single run's. The Slurm is private: it listens on
# loopback only, and its configuration, state and munge key are in a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
readonly tomogl=$PWD/bin/tomogl work user=${USER:-$(id -un)}
# Names that a shell, sbatch or a flag parser could take for more than text.
readonly scan=$'-it\'s "a" $(touch made) %j\n#SBATCH --nodes=9\r\n.h5' volume=$'v `touch made` %A\n.zarr' folder="run %j \$(touch made)"
# The plain kernel and small slabs make a task slow enough to be killed half way.
readonly flags=(--dtype uint16 --rings sorting --backend cpu) slowly=(--kernel generic --threads 1 --memory 48MiB)
for name in "${!SLURM_@}" "${!SBATCH_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!TOMOGL_@}"; do
	unset "$name"
done
export SLURM_CONF=$work/slurm.conf PATH=$PATH:/usr/sbin
daemons=() # the last one started comes first

clean_up() {
	local status=$? daemon
	if ((${#daemons[@]} == 3)); then
		timeout 10 scancel --user="$user" || true
		for _ in {1..50}; do
			[[ -n $(timeout 5 squeue --noheader) ]] || break
			sleep 0.2
		done
	fi
	for daemon in "${daemons[@]}"; do
		kill "$daemon" || true
		wait "$daemon" || true
	done
	((status == 0)) || tail -n 20 "$work"/*.log "$work/$folder"/*.out >&2 || true
	rm -rf "$work"
}
trap clean_up EXIT

step() { printf '\n==> %s\n' "$*"; }
die() { echo "$*" >&2 && exit 1; }
key() { sed -n "s/^  \"$1\": \"\{0,1\}\([^\",]*\).*/\1/p"; }

# await repeats a command until it succeeds.
await() {
	local deadline=$((SECONDS + 180))
	until "$@"; do
		((SECONDS < deadline)) || die "timed out: $*"
		sleep 0.1
	done
}

free_port() {
	local port
	while port=$((20000 + RANDOM % 10000)) && [[ $port == "${1:-}" || -n $(ss -Htan "sport = :$port") ]]; do :; done
	echo "$port"
}

configure() {
	local controller
	controller=$(free_port)
	mkdir "$work/state" "$work/spool" "$work/$folder"
	echo '127.0.0.1 localhost' >"$work/hosts"
	(umask 077 && head -c 128 /dev/urandom >"$work/munge.key")
	cat >"$SLURM_CONF" <<-END
		ClusterName=tomogl
		SlurmctldHost=localhost(127.0.0.1)
		SlurmctldPort=$controller
		SlurmdPort=$(free_port "$controller")
		CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
		SlurmUser=$user
		SlurmdUser=$user
		AuthType=auth/munge
		AuthInfo=socket=$work/munge.socket,cred_expire=5
		StateSaveLocation=$work/state
		SlurmdSpoolDir=$work/spool
		SlurmctldPidFile=$work/slurmctld.pid
		SlurmdPidFile=$work/slurmd.pid
		PlugStackConfig=/dev/null
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		SlurmdParameters=config_overrides
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		SchedulerParameters=batch_sched_delay=0,sched_interval=1
		NodeName=localhost NodeAddr=127.0.0.1 CPUs=1 RealMemory=2000
		PartitionName=main Nodes=localhost Default=YES State=UP
	END
	echo 'CgroupPlugin=cgroup/v1' >"$work/cgroup.conf" # which, unlike v2, wants nothing of systemd while it is unused
}

# Slurm's daemons listen where the host's name points. nss_wrapper makes that name localhost.
start() {
	LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_HOSTS=$work/hosts NSS_WRAPPER_HOSTNAME=localhost "$@" >"$work/$1.log" 2>&1 &
	daemons=($! "${daemons[@]}")
}

listens() {
	local addresses
	kill -0 "$1" || die "a daemon has ended"
	addresses=$(ss -Hltnp | awk -v owner="pid=$1," 'index($0, owner) { print $4 }')
	[[ -n $addresses ]] || return 1
	! grep -v '^127\.0\.0\.1:' <<<"$addresses" || die "a daemon listens beyond loopback"
}

is_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
is_empty() { [[ -z $(squeue --noheader "$@") ]]; }
state_of() { squeue --noheader --states=all --jobs="$1" --format=%T; }
has_slices() { (($("$tomogl" info --json "$1" | key slices_done) > 0)); }

# kill_first kills task 0 of an array once it has written a slab, and lets no other start.
kill_first() {
	await has_slices "$2"
	scontrol update PartitionName=main State=DOWN
	scancel --batch --signal=KILL "$1_0"
	await is_empty --states=RUNNING,COMPLETING
	"$tomogl" info "$2" | tee "$work/info"
	grep -q 'missing shards *0' "$work/info" || die "task 0 was not killed half way"
}

# finished checks the job that follows an array.
finished() {
	await is_empty
	[[ $(state_of "$1") == COMPLETED ]] || die "the last job is $(state_of "$1")"
	[[ $(key sha256 <"slurm-$1.out") == "$want" ]] || die "the digest is not $want"
	"$tomogl" diff "$2" "$work/single.tif"
	[[ ! -e ${2%/}.partial ]] || die "the work folder was left behind"
}

step 'start Slurm'
configure
start munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munged.pid" --seed-file="$work/munge.seed"
await test -S "$work/munge.socket"
start slurmctld -D
await listens "${daemons[0]}"
start slurmd -D -N localhost
await listens "${daemons[0]}"
await is_idle
sinfo --version

step 'reconstruct in a single run'
cd "$work/$folder"
"$tomogl" phantom --quiet --output="./$scan" --columns 384 --views 600 --rows 96 --center 195.25 --noise 0.01 >/dev/null
want=$("$tomogl" recon --quiet --json "${flags[@]}" -o "$work/single.tif" -- "$scan" | key sha256)
echo "${want:?}"

step 'submit three shards, kill one and requeue it'
answer=$("$tomogl" submit --quiet --json "${flags[@]}" "${slowly[@]}" -o "$volume" --preview volume.png \
	--shards 3 --partition main --time 10 --sbatch-arg='--comment=a "b" #c' -- "$scan")
array=$(key array_job <<<"$answer")
kill_first "$array" "$volume"
scontrol requeue "${array}_0"
scontrol update PartitionName=main State=UP
finished "$(key finish_job <<<"$answer")" "$volume"
grep '^resuming: [1-9]' "slurm-${array}_0.out" || die "the requeued task did not resume"
[[ -s volume.png ]] || die "there is no preview"

step 'lose a task: the last job fails and names it, and submit --resume makes up for it'
answer=$("$tomogl" submit --quiet --json "${flags[@]}" "${slowly[@]}" -o slices/ --shards 2 -- "$scan")
kill_first "$(key array_job <<<"$answer")" slices
scontrol update PartitionName=main State=UP
await is_empty
last=$(key finish_job <<<"$answer")
[[ $(state_of "$last") == FAILED && ! -e slices ]] || die "the output passes for finished"
grep '^tomogl: .*missing: 0;' "slurm-$last.out"
answer=$("$tomogl" submit --quiet --json "${flags[@]}" --job-memory 1GiB -o slices/ --resume -- "$scan")
finished "$(key finish_job <<<"$answer")" slices/

step 'hand the script of --dry-run to sbatch'
"$tomogl" submit --quiet "${flags[@]}" --job-memory 1GiB -o by-hand/ --shards 2 --sbatch-arg='--comment=a "b" #c\d' --dry-run -- "$scan" >job.sh
array=$(sbatch --parsable job.sh)
[[ $(squeue --noheader --states=all --jobs="$array" --format=%k | sort -u) == 'a "b" #c\d' ]] || die "sbatch misread an option"
await is_empty
"$tomogl" diff by-hand/ "$work/single.tif"

step 'submit a time series, into one output and into one for each step'
"$tomogl" phantom --quiet --output=film.h5 --object porous --columns 64 --views 400 --rows 8 --angles 0:900 --noise 0.01 --faults growth >/dev/null
for name in film.zarr 'film/{time}.tif'; do
	want=$("$tomogl" recon --quiet --json --series auto --rings all -o "$work/single-$name" film.h5 | key sha256)
	answer=$("$tomogl" submit --quiet --json --series auto --rings all --job-memory 1GiB --shards 3 -o "$name" film.h5)
	await is_empty
	[[ $(key sha256 <"slurm-$(key finish_job <<<"$answer").out") == "${want:?}" ]] || die "the digest of $name is not $want"
done

[[ -z $(find "$work" -name made) ]] || die "a file's name ran as a command"
step "all is well, after $SECONDS s"
