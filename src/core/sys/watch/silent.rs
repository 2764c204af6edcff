//! File systems that accept a watch, but do not report changes made from another machine.

use std::path::Path;

/// Whether changes in a folder may go unreported.
#[cfg(target_os = "linux")]
pub fn is_silent(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|system| is_silent_type(system.f_type as u32))
}

/// Whether changes in a folder may go unreported.
#[cfg(not(target_os = "linux"))]
pub fn is_silent(folder: &Path) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|system| u64::from(system.f_flags) & MNT_LOCAL == 0)
}

/// Whether a number from `statfs` stands for such a file system.
#[cfg(target_os = "linux")]
fn is_silent_type(number: u32) -> bool {
    const NFS: u32 = 0x6969;
    const SMB: u32 = 0x517B;
    const SMB2: u32 = 0xFE53_4D42;
    const CIFS: u32 = 0xFF53_4D42;
    /// WSL's Windows drives, and the shares of many virtual machines.
    const PLAN_9: u32 = 0x0102_1997;
    /// sshfs, virtiofs and Docker Desktop's shares among others.
    const FUSE: u32 = 0x6573_5546;
    const VIRTUALBOX: u32 = 0x786F_4256;
    const CEPH: u32 = 0x00C3_6400;
    const AFS: u32 = 0x5346_414F;
    const LUSTRE: u32 = 0x0BD0_0BD0;

    [
        NFS, SMB, SMB2, CIFS, PLAN_9, FUSE, VIRTUALBOX, CEPH, AFS, LUSTRE,
    ]
    .contains(&number)
}
