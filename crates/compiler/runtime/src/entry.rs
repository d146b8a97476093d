//! The `main` of a standalone executable.

use std::ffi::{CStr, c_char, c_int};
use std::io::Write;

use crate::{Budget, Console, Image, Instance};

unsafe extern "C" {
    // The compiler's object file defines these.
    static dragoman_code: u8;
    static dragoman_image: u8;
    static dragoman_image_length: usize;
}

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: the C runtime passes `count` strings. A closed pipe is to be an error that we see, not a signal.
    let arguments = unsafe {
        #[cfg(unix)]
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        (1..count as usize).map(|index| CStr::from_ptr(*words.add(index)).to_string_lossy().into_owned()).collect()
    };
    let status = run(arguments).unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "cannot start: {error}");
        70
    });
    status.into()
}

fn run(arguments: Vec<String>) -> Result<u8, Box<dyn std::error::Error>> {
    // SAFETY: the object file holds that many bytes there.
    let bytes = unsafe { std::slice::from_raw_parts(&raw const dragoman_image, dragoman_image_length) };
    let image = Image::from_bytes(bytes).ok_or("the program was compiled by another version of Dragoman")?;
    let mut instance = Instance::new(Budget::from_environment()?, 8 * image.statics.words.len(), Console::standard())?;
    instance.arguments = arguments;
    let entry = instance.load_around(&raw const dragoman_code as usize, image)?;
    Ok(instance.run(entry).map_or_else(|stop| stop.announce(), |_| 0))
}
