//! What depends on a provider's own address, which no test may reach.

use super::*;

fn endpoint(backend: Backend) -> (Endpoint, Config) {
    let keys = [("ANTHROPIC_API_KEY", "anthropic"), ("OPENAI_API_KEY", "openai")];
    let mut config = Config::parse(&[], &keys.into_iter().collect()).unwrap();
    (Endpoint::new(backend, &mut config).unwrap(), config)
}

#[test]
fn a_provider_gets_its_own_key_protocol_and_native_loading() {
    for ((host, _, variable), dialect, key) in [
        (PROVIDERS[0], Dialect::Messages, "anthropic"),
        (PROVIDERS[1], Dialect::Responses, "openai"),
    ] {
        let (endpoint, config) = endpoint(Backend::new(format!("https://{host}/v1"), "model"));
        assert_eq!((endpoint.dialect, endpoint.load), (dialect, toolscout_llm::Load::Native));
        assert_eq!(endpoint.key.as_deref(), Some(key));
        assert_eq!(config.environment.get(variable), None);
    }
}

#[test]
fn no_other_address_gets_a_providers_key_or_references() {
    for url in [
        "http://api.anthropic.com",
        "https://api.anthropic.com.example",
        "https://api.openai.com@gateway.example",
        "https://gateway.example/api.openai.com",
    ] {
        let (endpoint, _) = endpoint(Backend::new(url, "model").api(Api::Messages));
        assert_eq!((endpoint.key, endpoint.load), (None, toolscout_llm::Load::Wrap), "{url}");
    }
}
