#[global_allocator]
static ALLOCATOR: foldcheck::Allocator = foldcheck::Allocator;

fn main() -> std::process::ExitCode {
    foldcheck::main()
}
