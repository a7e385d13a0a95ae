fn main() -> std::process::ExitCode {
    foldcheck::main()
}
