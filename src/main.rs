/// Every call makes and drops many small values, and the system's allocator took a fifth of an exploration's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    chaos::main(Vec::new())
}
