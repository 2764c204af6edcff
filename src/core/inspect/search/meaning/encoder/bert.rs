//! BERT's forward pass.
//!
//! The tokens of several texts go through it as the rows of one matrix, with no padding. Only attention looks at
//! each text by itself.

use std::ops::Range;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use super::{
    Fallible,
    weights::{Tensor, Weights},
    word_pieces::Token,
};

/// The sizes of a model, as its `config.json` names them.
#[derive(Deserialize)]
pub struct Config {
    vocab_size: usize,
    pub hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    intermediate_size: usize,
    pub max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
}

/// The weight and the bias of one step: a linear map, or a normalisation.
struct Step {
    weight: Tensor,
    bias: Tensor,
}

impl Step {
    fn find(weights: &Weights, name: &str, shape: &[usize]) -> Fallible<Self> {
        Ok(Self {
            weight: weights.find(&format!("{name}.weight"), shape)?,
            bias: weights.find(&format!("{name}.bias"), &shape[..1])?,
        })
    }
}

struct Layer {
    query: Step,
    key: Step,
    value: Step,
    after_attention: Step,
    attention_norm: Step,
    widen: Step,
    narrow: Step,
    output_norm: Step,
}

impl Layer {
    fn find(weights: &Weights, config: &Config, number: usize) -> Fallible<Self> {
        let width = config.hidden_size;
        let inner_width = config.intermediate_size;
        let step = |name: &str, shape: &[usize]| {
            Step::find(weights, &format!("encoder.layer.{number}.{name}"), shape)
        };
        Ok(Self {
            query: step("attention.self.query", &[width, width])?,
            key: step("attention.self.key", &[width, width])?,
            value: step("attention.self.value", &[width, width])?,
            after_attention: step("attention.output.dense", &[width, width])?,
            attention_norm: step("attention.output.LayerNorm", &[width])?,
            widen: step("intermediate.dense", &[inner_width, width])?,
            narrow: step("output.dense", &[width, inner_width])?,
            output_norm: step("output.LayerNorm", &[width])?,
        })
    }
}

/// A model whose weights have all been found.
pub struct Bert {
    config: Config,
    weights: Weights,
    words: Tensor,
    positions: Tensor,
    token_types: Tensor,
    embedding_norm: Step,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn new(config: Config, weights: Weights) -> Fallible<Self> {
        let width = config.hidden_size;
        if width == 0
            || config.intermediate_size == 0
            || config.type_vocab_size == 0
            || !width.is_multiple_of(config.num_attention_heads)
        {
            return Err("the sizes in config.json do not fit together".into());
        }

        let table = |name: &str, rows| {
            weights.find(
                &format!("embeddings.{name}_embeddings.weight"),
                &[rows, width],
            )
        };
        let mut layers = Vec::new();
        for number in 0..config.num_hidden_layers {
            layers.push(Layer::find(&weights, &config, number)?);
        }
        Ok(Self {
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            token_types: table("token_type", config.type_vocab_size)?,
            embedding_norm: Step::find(&weights, "embeddings.LayerNorm", &[width])?,
            layers,
            config,
            weights,
        })
    }

    /// For each text, the sum of the vectors that the model gives its tokens.
    pub fn summed_vectors(&self, texts: &[Vec<Token>]) -> Fallible<Vec<Vec<f32>>> {
        let width = self.config.hidden_size;
        let mut state = Vec::new();
        let mut spans = Vec::new();
        for tokens in texts {
            let start = state.len();
            self.embed(tokens, &mut state)?;
            spans.push(start..state.len());
        }
        self.normalize(&mut state, &self.embedding_norm);

        for layer in &self.layers {
            let attended = self.attend(&state, &spans, layer)?;
            add(&mut state, &self.map(&attended, &layer.after_attention)?);
            self.normalize(&mut state, &layer.attention_norm);

            let mut wide = self.map(&state, &layer.widen)?;
            Gelu {}.map_mut(&mut wide);
            add(&mut state, &self.map(&wide, &layer.narrow)?);
            self.normalize(&mut state, &layer.output_norm);
        }

        let mut sums = Vec::new();
        for span in spans {
            let mut sum = vec![0.0; width];
            for row in state[span].chunks(width) {
                add(&mut sum, row);
            }
            sums.push(sum);
        }
        Ok(sums)
    }

    /// Adds a row for each token of a text to the state.
    fn embed(&self, tokens: &[Token], state: &mut Vec<f32>) -> Fallible<()> {
        let row = |table: &Tensor, number: usize| {
            let mut rows = self.weights.numbers(table).chunks(self.config.hidden_size);
            rows.nth(number)
                .ok_or("the tokenizer does not fit the weights")
        };
        for (position, token) in tokens.iter().enumerate() {
            let start = state.len();
            state.extend(row(&self.words, *token)?);
            add(&mut state[start..], row(&self.positions, position)?);
            add(&mut state[start..], row(&self.token_types, 0)?);
        }
        Ok(())
    }

    /// Self-attention within each text. `spans` says where each text lies in the state.
    fn attend(&self, state: &[f32], spans: &[Range<usize>], layer: &Layer) -> Fallible<Vec<f32>> {
        let width = self.config.hidden_size;
        let head_width = width / self.config.num_attention_heads;
        let queries = self.map(state, &layer.query)?;
        let keys = self.map(state, &layer.key)?;
        let values = self.map(state, &layer.value)?;

        let mut attended = vec![0.0; state.len()];
        for span in spans {
            let token_count = span.len() / width;
            let mut shares = vec![0.0; token_count * token_count];
            let mut mixed = vec![0.0; token_count * head_width];
            for head_start in (span.start..span.start + width).step_by(head_width) {
                let of_head = |all| {
                    let all: &[f32] = all;
                    NdTensorView::from_slice_with_strides(
                        [token_count, head_width],
                        &all[head_start..span.end],
                        [width, 1],
                    )
                };

                let scaled = GemmOptions {
                    alpha: 1.0 / (head_width as f32).sqrt(),
                    ..GemmOptions::default()
                };
                multiply(
                    of_head(&queries)?,
                    of_head(&keys)?.transposed(),
                    &mut shares,
                    scaled,
                )?;
                for row in shares.chunks_mut(token_count) {
                    Softmax::new_mut(row).dispatch();
                }
                multiply(
                    matrix(&shares, token_count),
                    of_head(&values)?,
                    &mut mixed,
                    GemmOptions::default(),
                )?;

                let rows = attended[head_start..span.end].chunks_mut(width);
                for (row, of_token) in rows.zip(mixed.chunks(head_width)) {
                    row[..head_width].copy_from_slice(of_token);
                }
            }
        }
        Ok(attended)
    }

    /// Puts each row through a linear map.
    fn map(&self, rows: &[f32], step: &Step) -> Fallible<Vec<f32>> {
        let weight = self.weights.numbers(&step.weight);
        let bias = self.weights.numbers(&step.bias);
        let input_width = weight.len() / bias.len();

        let mut output = vec![0.0; rows.len() / input_width * bias.len()];
        let with_bias = GemmOptions {
            bias: Some(BiasVector::Row(bias)),
            ..GemmOptions::default()
        };
        multiply(
            matrix(rows, input_width),
            matrix(weight, input_width).transposed(),
            &mut output,
            with_bias,
        )?;
        Ok(output)
    }

    /// Gives each row a mean of 0 and a variance of 1, and then the step's own scale and bias.
    fn normalize(&self, state: &mut [f32], step: &Step) {
        let width = self.config.hidden_size;
        for row in state.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.config.layer_norm_eps).sqrt(),
                element_scale: Some(self.weights.numbers(&step.weight)),
                bias: 0.0,
                element_bias: Some(self.weights.numbers(&step.bias)),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn multiply(
    left: Matrix,
    right: Matrix,
    product: &mut [f32],
    options: GemmOptions<f32, f32, f32>,
) -> Fallible<()> {
    let left = GemmInputA::Unpacked(left);
    let right = GemmInputB::Unpacked(right);
    Ok(GemmExecutor::new().gemm(product, left, right, options)?)
}

fn matrix(numbers: &[f32], width: usize) -> Matrix<'_> {
    NdTensorView::from_data([numbers.len() / width, width], numbers)
}

fn add(sums: &mut [f32], others: &[f32]) {
    for (sum, other) in sums.iter_mut().zip(others) {
        *sum += other;
    }
}

#[cfg(test)]
mod tests {
    use safetensors::{Dtype, tensor::TensorView};

    use super::*;

    /// The tensors of a model with one layer, a width of 4 and an inner width of 6.
    fn shapes() -> Vec<(String, Vec<usize>)> {
        let mut shapes = Vec::new();
        for (table, rows) in [("word", 5), ("position", 8), ("token_type", 1)] {
            shapes.push((
                format!("embeddings.{table}_embeddings.weight"),
                vec![rows, 4],
            ));
        }
        let steps: [(&str, &[usize]); 9] = [
            ("embeddings.LayerNorm", &[4]),
            ("encoder.layer.0.attention.self.query", &[4, 4]),
            ("encoder.layer.0.attention.self.key", &[4, 4]),
            ("encoder.layer.0.attention.self.value", &[4, 4]),
            ("encoder.layer.0.attention.output.dense", &[4, 4]),
            ("encoder.layer.0.attention.output.LayerNorm", &[4]),
            ("encoder.layer.0.intermediate.dense", &[6, 4]),
            ("encoder.layer.0.output.dense", &[4, 6]),
            ("encoder.layer.0.output.LayerNorm", &[4]),
        ];
        for (name, shape) in steps {
            shapes.push((format!("{name}.weight"), shape.to_vec()));
            shapes.push((format!("{name}.bias"), vec![shape[0]]));
        }
        shapes
    }

    /// Makes that model. Each weight is the sine of a number that its place and its tensor's name give.
    fn small_model() -> Bert {
        let mut tensors = Vec::new();
        for (name, shape) in shapes() {
            let phase: f64 = name.bytes().map(f64::from).sum();
            let mut bytes = Vec::new();
            for place in 0..shape.iter().product() {
                let weight = (place as f64 * 0.7 + phase).sin() as f32;
                bytes.extend(weight.to_le_bytes());
            }
            tensors.push((name, shape, bytes));
        }
        let views = tensors.iter().map(|(name, shape, bytes)| {
            (
                name,
                TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap(),
            )
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), safetensors::serialize(views, None).unwrap()).unwrap();

        let config = Config {
            vocab_size: 5,
            hidden_size: 4,
            num_hidden_layers: 1,
            num_attention_heads: 2,
            intermediate_size: 6,
            max_position_embeddings: 8,
            type_vocab_size: 1,
            layer_norm_eps: 1e-12,
        };
        Bert::new(config, Weights::open(file.path()).unwrap()).unwrap()
    }

    #[test]
    fn texts_that_go_through_together_get_the_vectors_of_each_alone() {
        // These were computed with NumPy, one text at a time.
        let expected = [
            [-8.0531, -1.5337, -0.6422, 4.0278],
            [-4.021, -0.7644, -0.3094, 2.0098],
        ];
        let model = small_model();
        let sums = model
            .summed_vectors(&[vec![0, 3, 4, 1], vec![2, 1]])
            .unwrap();
        for (sum, wanted) in sums.concat().into_iter().zip(expected.concat()) {
            assert!((sum - wanted).abs() < 1e-3, "{sums:?}");
        }
        assert!(model.summed_vectors(&[vec![5]]).is_err());
    }
}
