# What the tests of conduct data share. They need no Slurm. Each runs in a tmpfs of its own, $HERE,
# with the register in $HERE/register and a folder for each of two users.

load helpers

setup() {
    HERE=$(mktemp -d /tmp/conduct-data.XXXXXX)
    mount -t tmpfs -o strictatime tmpfs "$HERE"
    cd "$HERE" || return
    umask 022
    install -D --target-directory=programs "$BUILD/conduct" "$BUILD/conduct-data"
    install -d -m 1777 register cache
    install -d -o "$USER_A" "$USER_A"
    install -d -o "$USER_B" "$USER_B"
    printf '%s\n' '[data]' "register = $HERE/register" >conduct.conf
    export PATH=$HERE/programs:$PATH SLURM_CONF=$HERE/slurm.conf XDG_CACHE_HOME=$HERE/cache/root
}

teardown() {
    [[ -z ${background:-} ]] || kill "$background" 2>/dev/null || true
    cd / && umount --lazy "$HERE" && rmdir "$HERE"
}

# Usage: data USER ARGUMENT...
data() {
    as "$1" env XDG_CACHE_HOME="$HERE/cache/$1" conduct data "${@:2}"
}

# Usage: write_dataset USER/FOLDER WORD [FILES]
# Files of 20 KiB, in two folders. The word decides their content.
write_dataset() {
    local i
    mkdir -p "$1"/{test,train}
    for ((i = 1; i <= ${3:-4}; i++)); do
        printf '%-20480s' "$2 $i" >"$1/$( ((i % 2)) && echo train || echo test)/$i.dat"
    done
    chown -R "${1%%/*}" "$1"
}

# Usage: assert_json FILTER EXPECTED
# Applies the filter to $output, in which paths are made relative to $HERE.
assert_json() {
    # shellcheck disable=SC2154 # bats sets it.
    assert_equal "$(jq --compact-output "$1" <<<"${output//"$HERE/"/}")" "$2"
}
