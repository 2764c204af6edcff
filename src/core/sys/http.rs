//! HTTP with the system's certificates, a deadline and a size limit.

use std::{
    io::{Read, Write},
    sync::Arc,
    time::Duration,
};

use ureq::{
    Agent, Proxy,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use super::{
    error::{Error, Result},
    secret,
    task::Task,
    text,
};

pub struct Reply {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// Where a redirect points.
    pub location: Option<String>,
    pub body: Vec<u8>,
}

pub fn is_loopback(url: &str) -> bool {
    let host = url
        .parse::<Uri>()
        .ok()
        .and_then(|uri| uri.host().map(str::to_owned))
        .unwrap_or_default();
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

fn agent(url: &str, timeout: Duration) -> Agent {
    #[allow(
        deprecated,
        reason = "ring builds with a C compiler alone, in a fraction of the time that the default provider takes"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(provider)
        .build();
    // A prompt for a model on this machine must not leave it by way of a proxy.
    let proxy = if is_loopback(url) {
        None
    } else {
        Proxy::try_from_env()
    };
    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy)
        .https_only(url.starts_with("https:"))
        .http_status_as_error(false)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(timeout))
        .user_agent(concat!("skilldeck/", env!("CARGO_PKG_VERSION")));
    config.build().into()
}

fn unreachable(url: &str, cause: impl std::fmt::Display) -> Error {
    Error::failed(secret::redact(&format!("no answer from {url}: {cause}")))
        .hint("Check the address and the network, then try again.")
}

/// Sends JSON. A redirect is not followed, since the key must not go where the user did not send it.
pub fn post_json(
    url: &str,
    bearer: Option<&str>,
    body: Vec<u8>,
    timeout: Duration,
    task: &Task,
) -> Result<Reply> {
    let mut request = agent(url, timeout)
        .post(url)
        .config()
        .max_redirects(0)
        .build()
        .content_type("application/json");
    if let Some(key) = bearer {
        request = request.header("Authorization", format!("Bearer {key}"));
    }
    let url = url.to_owned();
    task.abandonable(move || {
        let failed = |cause| match cause {
            ureq::Error::Timeout(_) => {
                unreachable(&url, format!("timed out after {}s", timeout.as_secs()))
            }
            cause => unreachable(&url, cause),
        };
        let mut response = request.send(&body[..]).map_err(failed)?;
        let retry_after = response
            .headers()
            .get("retry-after")
            .and_then(|value| wait_until(value.to_str().ok()?));
        let location = response
            .headers()
            .get("location")
            .and_then(|value| value.to_str().ok())
            .map(str::to_owned);
        Ok(Reply {
            location,
            status: response.status().as_u16(),
            retry_after,
            body: response.body_mut().read_to_vec().map_err(failed)?,
        })
    })
}

/// `Retry-After` is seconds or a date.
fn wait_until(value: &str) -> Option<Duration> {
    let seconds = value.trim().parse::<f64>().ok().or_else(|| {
        let then = jiff::fmt::rfc2822::parse(value).ok()?.timestamp();
        Some(then.duration_since(jiff::Timestamp::now()).as_secs_f64())
    })?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

/// Streams a download into `sink`, and gives the sink back.
pub fn download<W: Write + Send + 'static>(
    url: &str,
    limit: u64,
    mut sink: W,
    task: &Task,
) -> Result<W> {
    let (agent, url, progress) = (
        agent(url, Duration::from_secs(1800)),
        url.to_owned(),
        task.clone(),
    );
    task.abandonable(move || {
        let response = agent
            .get(&url)
            .call()
            .map_err(|cause| unreachable(&url, cause))?;
        if !response.status().is_success() {
            return Err(Error::failed(secret::redact(&format!(
                "{url} answered {}",
                response.status()
            )))
            .hint("Check the address."));
        }
        let total = response.body().content_length();
        let label = format!(
            "Downloading {}",
            url.split('?')
                .next()
                .unwrap_or_default()
                .rsplit('/')
                .next()
                .unwrap_or_default()
        );
        let (mut reader, mut buffer, mut done) =
            (response.into_body().into_reader(), vec![0; 1 << 16], 0);
        while done.max(total.unwrap_or(0)) <= limit {
            progress.check()?;
            let read = reader
                .read(&mut buffer)
                .map_err(|cause| unreachable(&url, cause))?;
            if read == 0 {
                return Ok(sink);
            }
            sink.write_all(&buffer[..read])
                .map_err(|cause| Error::failed(format!("cannot store the download: {cause}")))?;
            done += read as u64;
            progress.advance(&label, done, total.unwrap_or(done));
        }
        Err(Error::refused(format!(
            "the download is over the limit of {}",
            text::size(limit)
        )))
    })
}
