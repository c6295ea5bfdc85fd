//! The Lua scripts. Each is sent whole with `EVAL`, so a restart cannot make the server forget one.

use redis::{Cmd, cmd};

pub(super) struct Script(&'static str);

/// A script that runs in a full Redis too, made of these files.
macro_rules! even_when_full {
    ($($file:literal),+) => {
        Script(concat!("#!lua flags=allow-oom\n", $(include_str!(concat!("lua/", $file))),+))
    };
}

/// A full Redis refuses all of it.
pub(super) const APPEND: Script = Script(concat!("#!lua\n", include_str!("lua/append.lua")));
/// Does nothing, and a full Redis refuses it.
pub(super) const NEED_MEMORY: Script = Script("#!lua\nreturn 0");

pub(super) const APPEND_WHEN_FULL: Script = even_when_full!("append.lua");
pub(super) const AUDIT: Script = even_when_full!("common.lua", "audit.lua");
pub(super) const BUCKET: Script = even_when_full!("bucket.lua");
pub(super) const BURY: Script = even_when_full!("bury.lua");
pub(super) const COMPACT: Script = even_when_full!("common.lua", "compact.lua");
pub(super) const JOIN: Script = even_when_full!("join.lua");
pub(super) const PRUNE: Script = even_when_full!("common.lua", "prune.lua");
pub(super) const READ: Script = even_when_full!("common.lua", "read.lua");
pub(super) const TAKE_UP: Script = even_when_full!("common.lua", "take_up.lua");
pub(super) const TOUCH: Script = even_when_full!("touch.lua");
pub(super) const TRIM: Script = even_when_full!("common.lua", "trim.lua");

impl Script {
    /// The command that runs it on `keys`, to which its arguments are added.
    pub(super) fn on(&self, keys: &[impl AsRef<str>]) -> Cmd {
        let mut command = cmd("EVAL");
        command.arg(self.0).arg(keys.len());
        for key in keys {
            command.arg(key.as_ref());
        }
        command
    }
}
