//! The embedded clouds, and the gateway and the sweep against them, with no tool and no SDK.

mod additions;
mod azure;
mod compute;
mod databases;
mod ec2;
mod gateway;
mod guards;
mod kinds;
mod links;
mod promises;
mod script;
mod sweep;
mod world;
