//! The real binary, with its store and its sandbox, through each of its doors.

#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod agents;
mod approvals;
mod behaviors;
mod calls;
mod capabilities;
mod chat;
mod claims;
mod code;
mod commands;
mod docs;
mod durability;
mod events;
mod example;
mod gates;
mod grants;
mod halts;
mod harness;
mod idempotency;
mod laundering;
mod loading;
mod models;
mod notices;
mod owners;
mod package_releases;
mod packages;
mod project;
mod proto;
mod quotas;
mod refunds;
mod releases;
mod replay;
mod rollouts;
mod scopes;
mod secrets;
mod stages;
mod storage;
mod terminal;
mod traces;
mod triggers;
mod upgrades;
mod waits;
mod webhooks;
mod wire;
