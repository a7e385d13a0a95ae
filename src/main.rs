//! The `foldcheck` binary. It only sets the allocator and calls the library.

#[global_allocator]
static ALLOCATOR: foldcheck::Allocator = foldcheck::Allocator;

fn main() -> std::process::ExitCode {
    foldcheck::main()
}
