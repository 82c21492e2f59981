#!/bin/sh
# Turns the output of `tilegen bench` into what docs/performance.md shows.
# usage: report.sh table|chart <OUTPUT
#
# The fields of bench's rows are: 1 operation, 2 size, 7 the ratio behind itself; between other
# kernels, 8 us, 9 cuBLASLt's us and 10 the ratio; 11 kernel, and then the variant.
set -eu
case ${1:-} in
table)
    awk 'BEGIN { print "| Operation | Size | Kernel | µs | cuBLASLt µs | Ratio | Behind itself |\n|---|---|---|--:|--:|--:|--:|" }
         $2 ~ /^[0-9]+x/ {
             parts = split($11, name, "_")
             kernel = name[parts - 1]
             for (i = 12; i <= NF; ++i) kernel = kernel (i == 12 ? ", " : " ") $i
             gsub("_", " ", $1)
             printf "| %s | %s | %s | %.1f | %.1f | %.2f | %.2f |\n", $1, $2, kernel, $8, $9, $10, $7
         }'
    ;;
chart)
    # Bars start from a ratio of 1. The few that leave the scale are cut short, and say so.
    awk '$2 ~ /^[0-9]+x/ { gsub("_", " ", $1); print $10, $1, $2 }' | sort -rn | awk '
         { ratio[NR] = $1; $1 = ""; label[NR] = $0 }
         END {
             one = 360     # the x of a ratio of 1, in pixels
             scale = 1200  # pixels for a difference of 1 in the ratio
             most = 1.25   # the largest ratio on the scale
             bottom = 52 + 15 * NR
             printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"790\" height=\"%d\" font-family=\"sans-serif\" font-size=\"11\">\n", bottom + 12
             print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
             print "<text x=\"12\" y=\"20\" font-size=\"14\">Time of cuBLASLt over time of tilegen. Above 1, tilegen is faster.</text>"
             for (tick = 95; tick <= 100 * most; tick += 5) {
                 x = one + (tick / 100 - 1) * scale
                 printf "<path d=\"M%d 46V%d\" stroke=\"%s\"/><text x=\"%d\" y=\"41\" text-anchor=\"middle\">%.2f</text>\n", x, bottom, tick == 100 ? "black" : "#ddd", x, tick / 100
             }
             for (i = 1; i <= NR; ++i) {
                 y = 36 + 15 * i
                 wins = ratio[i] >= 1
                 width = ((ratio[i] < most ? ratio[i] : most) - 1) * scale
                 printf "<text x=\"12\" y=\"%d\">%s</text>", y + 10, label[i]
                 printf "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"11\" fill=\"%s\"/>", wins ? one : one + width, y, wins ? width : -width, wins ? "#2b6cb0" : "#c05621"
                 printf "<text x=\"%.1f\" y=\"%d\">%.2f%s</text>\n", one + (wins ? width : 0) + 4, y + 10, ratio[i], (ratio[i] > most ? ", off the scale" : "")
             }
             print "</svg>"
         }'
    ;;
*)
    echo 'usage: report.sh table|chart <OUTPUT' >&2
    exit 2
    ;;
esac
