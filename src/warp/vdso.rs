//! Giving one process a monotonic clock that can be moved, by patching its private copy of the vDSO.
//!
//! Go programs are static, so no preloaded library reaches them, but they all call the vDSO's
//! `clock_gettime`. Its first bytes become a jump to a stub in the vDSO's unused tail, which makes the real
//! system call and adds an offset. Wall-clock time stays true, so signatures and certificates hold.

use std::fs::{File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};
use procfs::process::{MMapPath, Process};

use super::threads;

#[rustfmt::skip]
const STUB: [u8; 64] = [
    0xb8, 0xe4, 0, 0, 0,                // mov eax, SYS_clock_gettime
    0x0f, 0x05,                         // syscall
    0x83, 0xff, 0x01,                   // cmp edi, CLOCK_MONOTONIC
    0x75, 0x33,                         // jne done
    0x48, 0x8d, 0x15, 0x2d, 0, 0, 0,    // lea rdx, [rip + data]
    0x0f, 0xb6, 0x0a,                   // movzx ecx, byte [rdx]: where the slot in use starts
    0x48, 0x01, 0xca,                   // add rdx, rcx
    0x48, 0x8b, 0x0a,                   // mov rcx, [rdx]
    0x48, 0x01, 0x0e,                   // add [rsi], rcx: seconds
    0x8b, 0x4a, 0x08,                   // mov ecx, [rdx + 8]
    0x03, 0x4e, 0x08,                   // add ecx, [rsi + 8]: nanoseconds
    0x81, 0xf9, 0x00, 0xca, 0x9a, 0x3b, // cmp ecx, 1000000000
    0x72, 0x09,                         // jb store
    0x81, 0xe9, 0x00, 0xca, 0x9a, 0x3b, // sub ecx, 1000000000
    0x48, 0xff, 0x06,                   // inc qword [rsi]
    0x48, 0x89, 0x4e, 0x08,             // store: mov [rsi + 8], rcx
    0x90, 0x90, 0x90, 0x90, 0x90,
    0xc3,                               // done: ret
];
/// After the stub: one byte that picks a slot, and two slots, so that no reader sees half an offset.
const SLOTS: [u8; 2] = [16, 32];
const PATCH_SIZE: usize = STUB.len() + 48;
const JUMP_SIZE: u64 = 5;

pub struct MovableClock {
    memory: File,
    data: u64,
    slot: usize,
    offset: Duration,
}

impl MovableClock {
    /// The caller must be an ancestor of the process, and of the same user.
    pub fn install(process: i32) -> Result<Self> {
        let memory = OpenOptions::new()
            .read(true)
            .write(true)
            .open(format!("/proc/{process}/mem"))
            .context("cannot open a child's memory")?;
        let vdso = Process::new(process)?.maps()?.into_iter().find(|map| map.pathname == MMapPath::Vdso);
        let (start, end) = vdso.context("there is no vDSO")?.address;
        let mut image = vec![0; (end - start) as usize];
        memory.read_exact_at(&mut image, start)?;
        let entry = start + symbol(&image, "__vdso_clock_gettime").context("the vDSO has no clock_gettime")?;
        let (stub, tail) = (end - PATCH_SIZE as u64, &image[image.len() - PATCH_SIZE..]);
        // A provider that is kept running has been patched during an earlier command.
        if let Some(data) = tail.strip_prefix(&STUB) {
            let slot = usize::from(data[0] == SLOTS[1]);
            let number = |at: usize| {
                data[usize::from(SLOTS[slot]) + at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
            };
            return Ok(Self {
                memory,
                data: stub + STUB.len() as u64,
                slot,
                offset: Duration::new(number(0), number(8) as u32),
            });
        }
        ensure!(image.iter().rev().take(PATCH_SIZE + 64).all(|byte| *byte == 0), "the vDSO has no room to spare");

        memory
            .write_all_at(&[&STUB[..], &SLOTS[..1]].concat(), stub)
            .context("this kernel does not let a child's vDSO be changed")?;
        let jump = [&[0xe9][..], &((stub - entry - JUMP_SIZE) as u32).to_le_bytes()].concat();
        // No thread may be part-way through the bytes that change.
        kill(Pid::from_raw(process), Signal::SIGSTOP)?;
        let is_clear = threads::stopped_at(process)
            .is_some_and(|places| places.iter().all(|place| !(entry + 1..entry + JUMP_SIZE).contains(place)));
        let written = is_clear.then(|| memory.write_all_at(&jump, entry));
        kill(Pid::from_raw(process), Signal::SIGCONT)?;
        if written.transpose()?.is_none() {
            memory.write_all_at(&[0; PATCH_SIZE], stub)?;
            anyhow::bail!("the process could not be stopped at a safe place");
        }
        Ok(Self { memory, data: stub + STUB.len() as u64, slot: 0, offset: Duration::ZERO })
    }

    pub fn advance(&mut self, by: Duration) -> std::io::Result<()> {
        (self.offset, self.slot) = (self.offset + by, 1 - self.slot);
        let offset = [self.offset.as_secs(), self.offset.subsec_nanos().into()].map(u64::to_le_bytes).concat();
        self.memory.write_all_at(&offset, self.data + u64::from(SLOTS[self.slot]))?;
        self.memory.write_all_at(&[SLOTS[self.slot]], self.data)
    }
}

/// A dynamic symbol's offset in a 64-bit ELF image.
fn symbol(image: &[u8], name: &str) -> Option<u64> {
    let elf = ElfFile64::<Endianness>::parse(image).ok()?;
    elf.dynamic_symbols().find(|symbol| symbol.name() == Ok(name)).map(|symbol| symbol.address())
}
