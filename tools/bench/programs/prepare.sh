# shellcheck shell=bash
# Changes to a scratch folder, and sets up the real programs that the benchmarks run there.

install_missing 'make make' 'jq jq'
build plugsched
PATH=${root:?}/build:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

for source in server pool poll_pair; do
  cc -O1 -pthread -o $source "$root/tools/bench/programs/$source.c"
done
cat >serve-redis <<'END'
redis-server --port 0 --unixsocket redis.socket --save '' &
while [ ! -S redis.socket ]; do sleep 0.01; done
redis-benchmark -s redis.socket -n 30000 -t set,get -q
kill $!
wait
END
seq 3000000 >numbers
for unit in $(seq 24); do
  for function in $(seq $((10 + unit * 7 % 40))); do
    echo "int f${unit}_$function(int n) { int s = 0; while (n--) s += s % (n + $function) ^ n; return s; }"
  done >"unit$unit.c"
done
# shellcheck disable=SC2016 # these are make's variables
printf '%s\n' 'CFLAGS = -O2 -fPIC' 'all.so: $(patsubst %.c,%.o,$(wildcard unit*.c))' \
  $'\t$(CC) -shared -o $@ $^ && cksum $@' >Makefile

# shellcheck disable=SC2034 # for the scripts that source this
declare -A programs=(
  [build]='make -s -B -j4'
  [pipeline]='gzip -c <numbers | gzip -dc | sha256sum'
  [server]='./server'
  [xz]='xz -T4 -1 --block-size=2M <numbers'
  [redis]='sh serve-redis'
  [pool]='./pool'
  [poll_pair]='./poll_pair'
)
