# Usage: awk -f dead_code.awk CALL_GRAPH KERNEL
# Prints each function, constant, type or field that a kernel defines and does not use. The call
# graph is g++'s, from -fcallgraph-info without optimisation, so it has every function that is called.
function define(name) {
    defined[name] = FNR
    ++definitions[name]
}

FNR == NR {
    if ($1 == "node:" && match($0, /\.cu:[0-9]+:/))
        compiled[substr($0, RSTART + 4, RLENGTH - 5)]
    next
}

# The model replaces the wrappers, and a kernel gets only those that its code names.
/^#ifndef TILEGEN_CPU_MODEL/ { in_wrappers = 1 }
/^#ifdef TILEGEN_STANDALONE/ { in_launcher = 1 }
/^#endif/ { in_wrappers = 0 }
/^#/ { next }

{
    sub(/\/\/.*/, "")
    gsub(/"[^"]*"/, "")
    sub(/struct alignas\(.*\) /, "struct ")
}

/DEVICE / && !in_wrappers {
    ++functions
    if (!(FNR in compiled)) {
        print FILENAME ":" FNR ": nothing calls this function"
        failed = 1
    }
}

# A definition outside functions' bodies, or a constant or type anywhere, that is not in the launcher.
!in_launcher && !/DEVICE |^ *template|^static_assert/ {
    is_field = in_struct && /^  [A-Za-z].*;/ && !/^  (static_assert|using|template|struct) ?/
    if (($1 == "using" && $3 == "=") || $1 == "struct")
        define($2)
    else if (is_field || /constexpr /) {
        declarators = $0
        while (gsub(/\([^()]*\)|<[^<>]*>|\[[^][]*\]|\{[^{}]*\}/, "", declarators)) {}
        count = /if constexpr/ ? 0 : split(declarators, parts, ",")
        for (i = 1; i <= count; ++i) {
            sub(/ *[=;].*/, "", parts[i])
            sub(/.*[ *&]/, "", parts[i])
            if (parts[i] ~ /^[A-Za-z]/)
                define(parts[i])
        }
    }
}
/^(template .*)?struct .*\{ *$/ { in_struct = 1 }
/^};/ { in_struct = 0 }

{
    count = split($0, words, /[^A-Za-z0-9_]+/)
    for (i = 1; i <= count; ++i)
        ++mentions[words[i]]
}

END {
    # Only the hardware reads a tensor map, and only tilegen the version.
    mentions["opaque"] = mentions["kInterfaceVersion"] = 2
    for (name in defined)
        if (mentions[name] <= definitions[name]) {
            print FILENAME ":" defined[name] ": nothing uses " name
            failed = 1
        }
    if (functions == 0)
        print FILENAME ": no function was found"
    exit failed || functions == 0
}
