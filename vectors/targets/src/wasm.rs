//! WebAssembly, under `run-wasm.mjs`.

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    #[link_name = "print"]
    fn print_bytes(text: *const u8, length: usize);
    pub safe fn exit(code: i32) -> !;
    /// Zero if no replay was given.
    safe fn replay_length() -> usize;
    fn copy_replay(to: *mut u8);
}

pub fn print(text: &str) {
    // SAFETY: the host only reads that many bytes.
    unsafe { print_bytes(text.as_ptr(), text.len()) }
}

pub fn replay() -> Option<Vec<u8>> {
    let mut bytes = vec![0; replay_length()];
    // SAFETY: the host writes `replay_length` bytes.
    unsafe { copy_replay(bytes.as_mut_ptr()) };
    Some(bytes).filter(|bytes| !bytes.is_empty())
}
