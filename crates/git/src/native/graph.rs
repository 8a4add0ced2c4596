//! Reads git's commit-graph, which gives a commit's tree, parents and date without inflating it.
//!
//! The graph is only a cache: whatever it lacks is read from the commit itself.

use std::cmp::Ordering;
use std::num::NonZeroUsize;
use std::path::Path;

use bstr::ByteSlice;
use git2::Oid;
use vfs::Mapping;

use crate::disk;

const ID_BYTES: usize = 20;
const RECORD_BYTES: usize = ID_BYTES + 16;
const NO_PARENT: usize = 0x7000_0000;

#[derive(Clone)]
pub struct Node {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The committer's date, in seconds.
    pub time: i64,
}

/// The graph's layers, base first. Commits are numbered through all of them.
pub struct Graph(Vec<Layer>);

struct Layer {
    file: Mapping,
    count: usize,
    /// The offsets of the sorted commit ids, and of the commits' records.
    ids: usize,
    records: usize,
}

impl Graph {
    pub fn open(common_dir: &Path) -> Self {
        let folder = common_dir.join("objects/info");
        if let Some(layer) = Layer::open(&folder.join("commit-graph")) {
            return Self(vec![layer]);
        }
        let folder = folder.join("commit-graphs");
        let chain = disk::read_config(&folder.join("commit-graph-chain"), true).unwrap_or_default();
        let open = |id: &[u8]| Layer::open(&folder.join(format!("graph-{}.graph", id.as_bstr())));
        Self(chain.lines().map_while(open).collect())
    }

    /// Returns `None` for a commit that the graph lacks, or that has more than two parents.
    pub fn node(&self, id: Oid) -> Option<Node> {
        let find = |layer: &Layer| layer.file.with(|bytes| layer.record(bytes, id))?;
        let record = self.0.iter().find_map(find)?;
        let word = |number: usize| big_endian(&record, ID_BYTES + 4 * number, 4);
        let parents = [word(0)?, word(1)?]
            .into_iter()
            .filter(|&at| at != NO_PARENT);
        Some(Node {
            tree: Oid::from_bytes(&record[..ID_BYTES]).ok()?,
            parents: parents.map(|at| self.id_at(at)).collect::<Option<_>>()?,
            time: ((word(2)? & 3) << 32 | word(3)?) as i64,
        })
    }

    fn id_at(&self, mut position: usize) -> Option<Oid> {
        for layer in &self.0 {
            if position < layer.count {
                let read = |bytes: &[u8]| Oid::from_bytes(layer.id(bytes, position)?).ok();
                return layer.file.with(read)?;
            }
            position -= layer.count;
        }
        None
    }
}

impl Layer {
    fn open(path: &Path) -> Option<Self> {
        let file = disk::open_regular(path, true).ok()?;
        let len = NonZeroUsize::new(file.metadata().ok()?.len().try_into().ok()?)?.get();
        let file = Mapping::new(&file, len).ok()?;
        let (count, ids, records) = file.with(|bytes| {
            // The header gives version 1, SHA-1 and the number of chunks. A table of the chunks
            // follows, with a name and an offset for each.
            let chunks = usize::from(*bytes.strip_prefix(b"CGPH\x01\x01")?.first()?);
            let table = bytes.get(8..8 + 12 * chunks)?;
            let chunk = |name: &[u8]| {
                big_endian(table.chunks(12).find(|row| row.starts_with(name))?, 4, 8)
                    .filter(|&at| at < len)
            };
            let count = big_endian(bytes, chunk(b"OIDF")? + 4 * 255, 4)?;
            Some((count, chunk(b"OIDL")?, chunk(b"CDAT")?))
        })??;
        Some(Self {
            file,
            count,
            ids,
            records,
        })
    }

    fn id<'a>(&self, bytes: &'a [u8], position: usize) -> Option<&'a [u8]> {
        bytes.get(self.ids + position * ID_BYTES..)?.get(..ID_BYTES)
    }

    fn record(&self, bytes: &[u8], id: Oid) -> Option<[u8; RECORD_BYTES]> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            match self.id(bytes, middle)?.cmp(id.as_bytes()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => {
                    let start = self.records + middle * RECORD_BYTES;
                    return bytes.get(start..)?.first_chunk().copied();
                }
            }
        }
        None
    }
}

fn big_endian(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    let digits = bytes.get(at..at + width)?.iter();
    Some(digits.fold(0, |value, &byte| value << 8 | usize::from(byte)))
}
