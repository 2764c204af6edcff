//! A report as labelled rows, which the browser and the command line each lay out in their own way.

use crate::core::sys::remedy::Remedy;

/// How a row is coloured. The row's words must say the same without the colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Tone {
    #[default]
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// One fact of a report.
#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub label: String,
    pub text: String,
    pub tone: Tone,
    /// What to do about it, which shows below the row.
    pub remedy: Option<Remedy>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    pub title: String,
    pub rows: Vec<Row>,
}

impl Section {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, label: impl ToString, text: impl ToString) {
        self.toned(label, text, Tone::Plain);
    }

    pub fn toned(&mut self, label: impl ToString, text: impl ToString, tone: Tone) {
        self.rows.push(Row {
            label: label.to_string(),
            text: text.to_string(),
            tone,
            remedy: None,
        });
    }

    /// Says what to do about the last row.
    pub fn hint(&mut self, remedy: impl Into<Remedy>) {
        if let Some(row) = self.rows.last_mut() {
            row.remedy = Some(remedy.into());
        }
    }

    /// Like `hint`, where there may be nothing to do.
    pub fn hint_if_any(&mut self, remedy: Option<Remedy>) {
        if let Some(remedy) = remedy {
            self.hint(remedy);
        }
    }

    /// The width of the label column, in characters.
    pub fn label_width(&self) -> usize {
        const WIDEST_LABEL: usize = 28;

        self.rows
            .iter()
            .map(|row| row.label.chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDEST_LABEL)
    }
}
