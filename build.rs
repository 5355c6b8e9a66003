fn main() {
    // The migrations are embedded by a macro, which cannot see a file being added.
    println!("cargo:rerun-if-changed=migrations");
}
