//! Reads a safetensors file a tensor at a time. Reading it whole would add its size to the peak
//! memory, and mapping it is unsafe.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use candle_core::{Context, DType, Device, Error, Result, Tensor};
use candle_nn::LayerNorm;
use safetensors::tensor::Metadata;

use super::Linear;

const NORM_EPSILON: f64 = 1e-7;

pub struct Weights {
    file: File,
    header: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let mut header = Vec::new();
        (&file).take(u64::from_le_bytes(length)).read_to_end(&mut header)?;
        let header = serde_json::from_slice(&header).map_err(Error::wrap)?;
        Ok(Self { header, data_start: file.stream_position()?, file })
    }

    /// A tensor in the file's own precision.
    pub fn stored(&self, name: &str) -> Result<Tensor> {
        let info = self.header.info(name).with_context(|| format!("no tensor named {name}"))?;
        let (start, end) = info.data_offsets;
        let mut bytes = vec![0; end - start];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        Tensor::from_raw_buffer(&bytes, info.dtype.try_into()?, &info.shape, &Device::Cpu)
    }

    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        self.stored(name)?.to_dtype(DType::F32)
    }

    pub fn linear(&self, name: &str) -> Result<Linear> {
        let weight = self.tensor(&format!("{name}.weight"))?.t()?.contiguous()?;
        Ok(Linear { weight, bias: self.tensor(&format!("{name}.bias"))? })
    }

    pub fn norm(&self, name: &str) -> Result<LayerNorm> {
        let weight = self.tensor(&format!("{name}.weight"))?;
        let bias = self.tensor(&format!("{name}.bias"))?;
        Ok(LayerNorm::new(weight, bias, NORM_EPSILON))
    }
}
