//! Everything that decides. Nothing here prints, or asks the process for its environment.
//!
//! Imports run one way, in the order of this list.

pub mod sys;

pub mod files;

pub mod change;

pub mod skill;

pub mod review;

pub mod agent;

pub mod context;

pub mod model;

pub mod learn;

pub mod source;

pub mod switch;

pub mod install;

pub mod author;

pub mod measure;

pub mod inspect;

pub mod demo;
