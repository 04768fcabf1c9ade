# Prints the reports in valgrind's XML that have the plugin in a stack, and fails if there are any.
# Slurm's allocator returns a pointer into its blocks, so what Slurm still holds at exit, such as a
# string that the plugin put in a job, counts as "possibly lost". So do our thread-local
# variables in those of Slurm's threads that still run. Only these two are let off.

function content(    text) {
    text = $0
    gsub(/^ +|<[^>]*>/, "", text)
    return text
}

/<error>/ { report = kind = ""; is_ours = is_slurms = 0 }
/<kind>/ { kind = content() }
/<(what|auxwhat|text)>/ { report = report content() "\n" }
/<frame>/ { object = place = ""; name = "???" }
/<obj>/ { object = content(); is_ours += object ~ /job_submit_conduct\.so$/ }
/<fn>/ { name = content(); is_slurms += name ~ /^(slurm_x(m|c|re|rec)alloc|_*tls_get_addr)$/ }
/<file>/ { place = content() }
/<line>/ { place = place ":" content() }
/<\/frame>/ { report = report "    " name " (" (place ? place : object) ")\n" }
/<\/error>/ {
    if (!is_ours || (kind == "Leak_PossiblyLost" && is_slurms)) {
        others++
    } else {
        faults++
        print report
    }
}
/<\/valgrindoutput>/ { is_whole = 1 }

END {
    if (!is_whole)
        print "valgrind's report is cut short."
    printf "Reports about the plugin: %d. About Slurm's own memory: %d.\n", faults, others
    exit faults || !is_whole
}
