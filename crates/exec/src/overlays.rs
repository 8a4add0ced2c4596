//! Folders that commands see as the user has them, and change only in a private layer.
//!
//! One process holds the mounts, and each command gets a copy. So all commands share one filesystem,
//! and see each other's files at once.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use crate::launcher::Launcher;
use crate::wire::{LauncherKind, LauncherRequest};
use crate::{Level, Network, Overlay};

#[derive(Default)]
pub(crate) struct Overlays {
    holder: Option<Launcher>,
    /// Says of each overlay that was tried whether it is mounted.
    tried: HashMap<Overlay, bool>,
}

impl Overlays {
    /// Mounts an overlay unless that has been tried, and returns whether it is mounted.
    pub fn mount(&mut self, overlay: &Overlay) -> bool {
        // A store is a cache, which the user may delete at any time.
        if let Some(&is_mounted) = self.tried.get(overlay).filter(|_| overlay.upper().is_dir()) {
            return is_mounted;
        }
        let lower = overlay
            .shows_original
            .then(|| overlay.folder.clone().into());
        let mounted = self.ask(&LauncherRequest::MountOverlay {
            lower,
            store: overlay.store.clone().into(),
        });
        if let Err(error) = &mounted {
            tracing::info!(
                "commands get no private layer over {}: {error}",
                overlay.folder.display()
            );
        }
        self.tried.insert(overlay.clone(), mounted.is_ok());
        mounted.is_ok()
    }

    /// Returns a mount for each overlay, which shows the user's files as they are now.
    pub fn copies(&mut self, overlays: &[Overlay]) -> io::Result<Vec<OwnedFd>> {
        if overlays.is_empty() {
            return Ok(Vec::new());
        }
        let request = LauncherRequest::CopyOverlays(
            overlays
                .iter()
                .map(|it| PathBuf::into(it.store.clone()))
                .collect(),
        );
        self.ask(&request).or_else(|error| {
            tracing::info!("mounting the private layers again: {error}");
            *self = Self::default();
            overlays.iter().for_each(|it| _ = self.mount(it));
            self.ask(&request)
        })
    }

    fn ask(&mut self, request: &LauncherRequest) -> io::Result<Vec<OwnedFd>> {
        let kind = LauncherKind {
            level: Level::Full,
            network: Network::Host,
            guards_sockets: false,
        };
        let holder = self
            .holder
            .take()
            .map_or_else(|| Launcher::start(kind), Ok)
            .map_err(io::Error::other)?;
        self.holder.insert(holder).ask(request)
    }
}
