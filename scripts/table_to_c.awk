# Turns each row of a table into a C string, for an array's initializer. Drops comments.
# The rows of an operators.tsv become records instead (src/ops/record.h) or, where RULE is defined,
# RULE(name) for each of their rules.

function records(    n, i, word, fields, variant, space, part) {
    fields = ".family = FAMILY_" toupper($1)
    if ($2 != "-") {
        rules = rules "RULE(" dialect "_infer_" $2 ")\n"
        fields = fields ", .rule = (AnyRule)" dialect "_infer_" $2
    }
    n = split($3 == "-" ? "" : $3, word, " ")
    for (i = 1; i <= n; i++) {
        if (word[i] ~ /=/)
            fields = fields ", ." word[i]
        else
            variant = variant (variant == "" ? "" : " | ") word[i]
    }
    if (variant != "")
        fields = fields ", .variant = " variant
    gsub(/[\\"?]/, "\\\\&", $5)
    if ($5 != "")
        fields = fields ", .signature = \"" $5 ($6 == "" ? "" : "\\t" $6) "\""
    printf "#line %d \"%s\"\n", FNR, FILENAME
    space = dialect "."
    n = split($4, word, " ")
    for (i = 1; i <= n; i++) {
        if (word[i] ~ /\.$/)
            space = word[i]
        else if (split(word[i], part, "/") == 2)
            printf "{\"%s%s\", %s, .math = MATH_%s}, ", space, part[1], fields, part[2]
        else
            printf "{\"%s%s\", %s}, ", space, word[i], fields
    }
    print ""
}

BEGIN {
    FS = "\t"
    depth = split(ARGV[1], folder, "/")
    if (folder[depth] == "operators.tsv") {
        dialect = folder[depth - 1]
        print "#ifndef RULE"
    }
}

/^(#|$)/ { next }

dialect {
    records()
    next
}

{
    gsub(/[\\"?]/, "\\\\&")
    gsub(/\t/, "\\t")
    print "\"" $0 "\","
}

END {
    if (dialect)
        print "#else\n" rules "#endif"
}
