# Turns each row of a table into a C string, for an array's initializer. Drops comments.
!/^(#|$)/ {
    gsub(/[\\"?]/, "\\\\&")
    gsub(/\t/, "\\t")
    print "\"" $0 "\","
}
