use std::fs;

use bytesize::ByteSize;

use crate::served::Served;

/// The most that the server has had resident, as the kernel saw it.
pub fn peak(server: &Served) -> ByteSize {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.0.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    ByteSize::kib(
        line.unwrap()
            .trim_matches([' ', '\t', 'k', 'B'])
            .parse()
            .unwrap(),
    )
}

/// Checks that the peak has grown by less than `allowance` since it was `warm`.
#[track_caller]
pub fn assert_flat(server: &Served, warm: ByteSize, allowance: ByteSize) {
    let end = peak(server);
    println!("peak memory: {warm} when warm, {end} at the end");
    assert!(end < warm + allowance);
}
