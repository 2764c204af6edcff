fn main() -> std::process::ExitCode {
    skilldeck::main()
}
