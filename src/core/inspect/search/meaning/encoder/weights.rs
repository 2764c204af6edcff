//! A model's weights, memory-mapped so that a search reads only the pages that it needs.

use std::{fs::File, ops::Range, path::Path};

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors, tensor::Metadata};

use super::Fallible;

/// How many bytes at the start of the file give the length of its header.
const LENGTH_SIZE: usize = 8;

/// A safetensors file.
pub struct Weights {
    file: Mmap,
    /// The offset at which the numbers begin.
    data_start: usize,
    tensors: Metadata,
}

/// Where one tensor lies in the file. Only `Weights::find` makes one, so it holds whole, aligned numbers.
pub struct Tensor(Range<usize>);

impl Weights {
    pub fn open(path: &Path) -> Fallible<Self> {
        // SAFETY: The file must not change while it is mapped. A download replaces it by renaming, which leaves
        // the mapped one as it is.
        let file = unsafe { Mmap::map(&File::open(path)?)? };
        let (header_size, tensors) = SafeTensors::read_metadata(&file)?;
        Ok(Self {
            file,
            data_start: LENGTH_SIZE + header_size,
            tensors,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.file
    }

    /// Finds the tensor of a name, which must have this shape.
    pub fn find(&self, name: &str, shape: &[usize]) -> Fallible<Tensor> {
        let info = self
            .tensors
            .info(name)
            .ok_or(format!("the weights have no {name}"))?;
        let (start, end) = info.data_offsets;
        let span = self.data_start + start..self.data_start + end;
        let is_aligned = span.start.is_multiple_of(align_of::<f32>());
        if info.dtype != Dtype::F32 || info.shape != shape || !is_aligned {
            return Err(
                format!("the weights of {name} are not {shape:?} aligned 32-bit numbers").into(),
            );
        }
        Ok(Tensor(span))
    }

    /// A tensor's numbers, row by row.
    pub fn numbers(&self, tensor: &Tensor) -> &[f32] {
        bytemuck::cast_slice(&self.file[tensor.0.clone()])
    }
}
