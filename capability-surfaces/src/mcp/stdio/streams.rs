//! Takes the process's standard streams for the protocol alone.

use std::fs::File;
use std::io::{self, Read as _};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::mpsc;

#[cfg(unix)]
pub(super) use self::unix::{stop_signal, take};
#[cfg(windows)]
pub(super) use self::windows::{stop_signal, take};

pub(super) type Input = Box<dyn AsyncRead + Send + Unpin>;
pub(super) type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Reads a file or a terminal on a thread of its own. A read in tokio's pool cannot be interrupted, and would
/// keep the process from ending until someone pressed Enter.
struct Threaded {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Threaded {
    fn reading(mut file: File) -> io::Result<Input> {
        let (sender, chunks) = mpsc::channel(1);
        std::thread::Builder::new().name("mcp-stdin".into()).spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                let chunk = match file.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                if sender.blocking_send(chunk).is_err() {
                    return;
                }
            }
        })?;
        Ok(Box::new(Self { chunks, chunk: io::Cursor::default() }))
    }
}

impl AsyncRead for Threaded {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let chunk = ready!(self.chunks.poll_recv(context)).transpose()?;
            self.chunk = io::Cursor::new(chunk.unwrap_or_default());
        }
        Pin::new(&mut self.chunk).poll_read(context, buffer)
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt as _, MetadataExt as _};

    use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};
    use tokio::net::unix::pipe;
    use tokio::signal::unix::{SignalKind, signal};

    use super::{Input, Output, Threaded};

    /// Puts back the modes of streams that were made non-blocking, since a parent process may share them.
    pub(in crate::mcp) struct Modes(Vec<(File, OFlags)>);

    impl Modes {
        /// Makes `stream` non-blocking if it is a pipe or a socket, and tells whether it did.
        fn unblock(&mut self, stream: &File) -> io::Result<bool> {
            let (own, errors) = (stream.metadata()?, duplicate(io::stderr())?.metadata()?);
            // After `2>&1` the mode would be standard error's too, and `println!` would panic on a full pipe.
            let shared = (own.dev(), own.ino()) == (errors.dev(), errors.ino());
            if shared || !(own.file_type().is_fifo() || own.file_type().is_socket()) {
                return Ok(false);
            }
            let flags = fcntl_getfl(stream)?;
            self.0.push((stream.try_clone()?, flags));
            fcntl_setfl(stream, flags | OFlags::NONBLOCK)?;
            Ok(true)
        }
    }

    impl Drop for Modes {
        fn drop(&mut self) {
            // Backwards, since both streams may be one socket.
            for (stream, flags) in self.0.iter().rev() {
                let _ = fcntl_setfl(stream, *flags);
            }
        }
    }

    /// The copy is closed on `exec`, so no child inherits it.
    fn duplicate(stream: impl AsFd) -> io::Result<File> {
        stream.as_fd().try_clone_to_owned().map(File::from)
    }

    pub(in crate::mcp) fn take() -> io::Result<(Input, Output, Modes)> {
        let (input, output) = (duplicate(io::stdin())?, duplicate(io::stdout())?);
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::stdio::dup2_stdout(io::stderr())?;
        let mut modes = Modes(Vec::new());
        // tokio's pipes only read and write, which sockets of any family do too. Node gives its children sockets.
        let input: Input = if modes.unblock(&input)? {
            Box::new(pipe::Receiver::from_file_unchecked(input)?)
        } else {
            Threaded::reading(input)?
        };
        let output: Output = if modes.unblock(&output)? {
            // A long answer then takes one write and not several. A socket refuses this, which does no harm.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&output, 512 * 1024);
            Box::new(pipe::Sender::from_file_unchecked(output)?)
        } else {
            Box::new(tokio::fs::File::from_std(output))
        };
        Ok((input, output, modes))
    }

    pub(in crate::mcp) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "std cannot replace a standard handle")]
mod windows {
    use std::fs::File;
    use std::io;
    use std::os::windows::io::{AsHandle, IntoRawHandle as _, RawHandle};

    use tokio::signal::windows::{ctrl_break, ctrl_c};

    use super::{Input, Output, Threaded};

    const STD_INPUT_HANDLE: u32 = -10_i32 as u32;
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }

    fn duplicate(stream: impl AsHandle) -> io::Result<File> {
        stream.as_handle().try_clone_to_owned().map(File::from)
    }

    fn replace(which: u32, file: File) -> io::Result<()> {
        // SAFETY: the handle is open, and it is given up here so that nothing ever closes it.
        let replaced = unsafe { SetStdHandle(which, file.into_raw_handle()) };
        if replaced == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    pub(in crate::mcp) fn take() -> io::Result<(Input, Output, ())> {
        let (input, output) = (duplicate(io::stdin())?, duplicate(io::stdout())?);
        replace(STD_INPUT_HANDLE, File::open("NUL")?)?;
        replace(STD_OUTPUT_HANDLE, duplicate(io::stderr())?)?;
        Ok((Threaded::reading(input)?, Box::new(tokio::fs::File::from_std(output)), ()))
    }

    pub(in crate::mcp) fn stop_signal() -> io::Result<impl Future<Output = ()> + Send + 'static> {
        let (mut interrupt, mut terminate) = (ctrl_c()?, ctrl_break()?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
}
