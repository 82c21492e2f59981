# Prints each field of a kernel's arguments that its file declares and never reads, and fails if
# there is one. The standalone launcher at the end of a file only writes them, so it does not count.
function report(    field, parts) {
    for (field in declared) {
        split(field, parts, "::")
        if (code !~ ("[^A-Za-z0-9_](" variables[parts[1]] ")\\." parts[2] "[^A-Za-z0-9_]")) {
            print file ": nothing reads " field
            failed = 1
        }
    }
    split("", declared)
    code = ""
}

BEGIN {
    variables["Problem"] = "problem|given|p"
    variables["Schedule"] = "schedule"
    variables["TensorMaps"] = "maps"
}
FNR == 1 { report(); file = FILENAME; standalone = 0 }
/^#ifdef TILEGEN_STANDALONE/ { standalone = 1 }
standalone { next }
{ sub(/\/\/.*/, "") }
$1 == "struct" && $2 in variables { structure = $2; next }
/^};/ { structure = "" }
structure && /^ *int :/ { next } # padding
structure {
    count = split($0, declarators, ",")
    for (i = 1; i <= count; ++i) {
        sub(/[[;].*/, "", declarators[i])
        sub(/.*[ *]/, "", declarators[i])
        declared[structure "::" declarators[i]]
        ++fields
    }
    next
}
/\./ { code = code $0 "\n" }
END {
    report()
    print fields + 0 " fields"
    exit failed
}
