fn main() -> std::process::ExitCode {
    chaos::main(Vec::new())
}
