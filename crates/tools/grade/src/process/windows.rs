//! A command and all that it starts, as a job object.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{Child, Command};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION as JobLimits, JobObjectExtendedLimitInformation as JOB_LIMITS,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};

const LIMITS_SIZE: u32 = size_of::<JobLimits>() as u32;

/// The system closes the job's handle however we end, and that kills its processes.
pub struct Family {
    job: OwnedHandle,
}

impl Family {
    pub fn start(mut command: Command) -> io::Result<(Self, Child)> {
        // SAFETY: both arguments may be null, and the result is null or a handle that nothing else owns.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JobLimits::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the handle is open, and `limits` has the type and the size that the call is told.
        if unsafe { SetInformationJobObject(job.as_raw_handle(), JOB_LIMITS, (&raw const limits).cast(), LIMITS_SIZE) }
            == 0
        {
            return Err(io::Error::last_os_error());
        }
        let mut child = command.spawn()?;
        // SAFETY: both handles are open.
        if unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) } == 0 {
            let error = io::Error::last_os_error();
            if child.try_wait()?.is_none() {
                child.kill()?;
                return Err(error);
            }
        }
        Ok((Self { job }, child))
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// The most bytes that the members have had committed at once.
    pub fn memory(&self) -> u64 {
        let mut limits = JobLimits::default();
        let job = self.job.as_raw_handle();
        // SAFETY: the handle is open, and `limits` has the type and the size that the call is told.
        unsafe { QueryInformationJobObject(job, JOB_LIMITS, (&raw mut limits).cast(), LIMITS_SIZE, null_mut()) };
        limits.PeakJobMemoryUsed as u64
    }
}
