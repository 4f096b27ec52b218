//! What a running process has used, without its children. Only Linux tells.

use std::fs;

use anyhow::Result;

use super::figures::Column;

pub const RESIDENT: &str = "Resident memory, MB";
pub const PEAK: &str = "Peak memory, MB";

#[derive(Clone, Copy)]
pub struct Usage(pub u32);

impl Usage {
    #[cfg(target_os = "linux")]
    fn cpu_milliseconds(self) -> Option<f64> {
        let process = nix::unistd::Pid::from_raw(self.0.try_into().ok()?);
        let time = nix::time::clock_getcpuclockid(process).ok()?.now().ok()?;
        Some(super::figures::milliseconds(time.into()))
    }

    #[cfg(not(target_os = "linux"))]
    fn cpu_milliseconds(self) -> Option<f64> {
        None
    }

    /// The outcomes of `work`, and the milliseconds of CPU time that the process spent on each.
    pub fn during<T>(self, work: impl FnOnce() -> Result<Vec<T>>) -> Result<(Vec<T>, Option<f64>)> {
        let (before, outcomes) = (self.cpu_milliseconds(), work()?);
        let spent = self.cpu_milliseconds().zip(before).map(|(after, before)| after - before);
        let each = spent.map(|spent| spent / outcomes.len() as f64);
        Ok((outcomes, each))
    }

    fn megabytes(self, field: &str) -> Option<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        let kibibytes: f64 = status.split_once(field)?.1.split_whitespace().next()?.parse().ok()?;
        Some(kibibytes * 1024. / 1e6)
    }

    pub fn peak(self) -> Option<f64> {
        self.megabytes("VmHWM:")
    }

    pub fn note_memory(self, column: &mut Column<'_>) {
        column.add(RESIDENT, self.megabytes("VmRSS:"));
        column.add(PEAK, self.peak());
    }
}
