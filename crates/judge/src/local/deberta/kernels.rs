//! The steps of the forward pass for which candle's own operations will not do.

use std::f32::consts::FRAC_1_SQRT_2;

use candle_core::{
    Context, CpuStorage, CustomOp1, CustomOp2, CustomOp3, Layout, Result, Shape, Tensor,
};

/// Adds a tensor of the same shape, or one row to each row. Candle's own addition runs on a global
/// pool that spins on every core, whichever pool it is called from.
pub fn add(rows: &Tensor, addend: &Tensor) -> Result<Tensor> {
    rows.apply_op2_no_bwd(addend, &Add)
}

struct Add;

impl CustomOp2 for Add {
    fn name(&self) -> &'static str {
        "add"
    }

    fn cpu_fwd(
        &self,
        rows: &CpuStorage,
        layout: &Layout,
        addend: &CpuStorage,
        addend_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let rows = values(rows, layout)?;
        let addend = values(addend, addend_layout)?;
        let mut sums = Vec::with_capacity(rows.len());
        for row in rows.chunks(addend.len()) {
            sums.extend(row.iter().zip(addend).map(|(a, b)| a + b));
        }
        Ok((CpuStorage::F32(sums), layout.shape().clone()))
    }
}

/// GELU by a polynomial, which the compiler vectorises where a call to `erf` cannot be.
pub struct Gelu;

impl CustomOp1 for Gelu {
    fn name(&self) -> &'static str {
        "gelu"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let output = values(storage, layout)?.iter().map(|&x| gelu(x)).collect();
        Ok((CpuStorage::F32(output), layout.shape().clone()))
    }
}

/// With `erfc` from formula 7.1.28 of Abramowitz and Stegun.
#[inline]
fn gelu(x: f32) -> f32 {
    const COEFFICIENTS: [f32; 7] =
        [4.306_38e-5, 2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    // Further out, the tail is nothing and would be a slow subnormal.
    let size = x.abs().min(8.0);
    let polynomial = COEFFICIENTS.iter().fold(0.0, |sum, next| sum * size * FRAC_1_SQRT_2 + next);
    x.max(0.0) - 0.5 * size / polynomial.powi(16)
}

/// Sums and scales the three terms of the attention scores. The content term has a column for each
/// token, and the two position terms have one for each distance.
pub struct AddPositions {
    pub scale: f32,
}

impl CustomOp3 for AddPositions {
    fn name(&self) -> &'static str {
        "add-positions"
    }

    fn cpu_fwd(
        &self,
        content: &CpuStorage,
        layout: &Layout,
        to_position: &CpuStorage,
        to_layout: &Layout,
        from_position: &CpuStorage,
        from_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let tokens = layout.dim(1)?;
        let distances = 2 * tokens - 1;
        let mut scores = values(content, layout)?.to_vec();
        let to_heads = values(to_position, to_layout)?.chunks(tokens * distances);
        let from_heads = values(from_position, from_layout)?.chunks(tokens * distances);

        for (head, to, from) in
            itertools::izip!(scores.chunks_mut(tokens * tokens), to_heads, from_heads)
        {
            for (query, row) in head.chunks_mut(tokens).enumerate() {
                for (key, score) in row.iter_mut().enumerate() {
                    let distance = query + tokens - 1 - key;
                    *score += to[query * distances + distance] + from[key * distances + distance];
                    *score *= self.scale;
                }
            }
        }
        Ok((CpuStorage::F32(scores), layout.shape().clone()))
    }
}

fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout.contiguous_offsets().context("the tensor is not contiguous")?;
    Ok(&storage.as_slice()?[start..end])
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn gelu_agrees_with_the_exact_one() {
        let inputs = Tensor::arange_step(-40f32, 40.0, 0.01, &Device::Cpu).unwrap();
        let error = inputs.apply_op1_no_bwd(&Gelu).unwrap() - inputs.gelu_erf().unwrap();
        let worst: f32 = error.unwrap().abs().unwrap().max(0).unwrap().to_scalar().unwrap();
        assert!(worst < 1e-5, "{worst}");
    }

    #[test]
    fn each_score_takes_the_position_terms_of_its_distance() {
        let content = Tensor::new(&[[[1f32, 2.0], [3.0, 4.0]]], &Device::Cpu).unwrap();
        let to = Tensor::new(&[[[10f32, 20.0, 30.0], [40.0, 50.0, 60.0]]], &Device::Cpu).unwrap();
        let from = (&to * 10.0).unwrap();
        let scores = content.apply_op3_no_bwd(&to, &from, &AddPositions { scale: 2.0 }).unwrap();
        assert_eq!(scores.to_vec3::<f32>().unwrap(), [[[442.0, 824.0], [726.0, 1108.0]]]);
    }
}
