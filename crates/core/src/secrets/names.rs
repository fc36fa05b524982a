//! Telling from a name whether its value is a secret.

/// These count at the end of a longer word too, as in `PGPASSWORD`.
const ENDINGS: &str = "password passwords passwd passphrase secret secrets token credential credentials \
                       apikey accesskey privatekey secretkey userdata";
/// `key` is a secret only after one of these.
const KINDS_OF_KEY: &str = "access account api app application auth client encryption license master private \
                            shared signing";
/// A name that goes on with one of these is about a secret, and does not hold one.
const DESCRIPTIONS: &str = "address age algorithm arn arns backend count days dir duration enabled endpoint engine \
                            expiration expiry file format header helper host id ids length lifetime limit location \
                            manager method mode mount name names namespace path policy port prefix process provider \
                            region required rotation scope size source store timeout ttl type uri url user username \
                            version";
/// Tokens that only tell calls or pages apart.
const HARMLESS_TOKENS: [&str; 4] = ["client token", "next token", "continuation token", "idempotency token"];

/// Goes by whole words, in any of the usual spellings. In a dotted name, any part can be the secret.
pub fn names_a_secret(name: &str) -> bool {
    name.split('.').any(|part| {
        let words = words(part);
        let is_harmless =
            words.last().is_some_and(|last| last == "token") && HARMLESS_TOKENS.contains(&&*words.join(" "));
        let last = (0..words.len()).rfind(|at| ends_a_secret_term(&words, *at));
        !is_harmless && last.is_some_and(|at| !words[at + 1..].iter().any(|word| is_among(word, DESCRIPTIONS)))
    })
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn ends_a_secret_term(words: &[String], at: usize) -> bool {
    let before = at.checked_sub(1).map(|before| words[before].as_str());
    let is_last = at + 1 == words.len();
    match words[at].as_str() {
        "key" => before.is_some_and(|before| is_among(before, KINDS_OF_KEY)),
        "data" => before == Some("user"),
        "string" => before == Some("connection"),
        "pass" | "pw" | "psk" | "creds" => is_last,
        // Alone, it is the working folder.
        "pwd" => before.is_some() && is_last,
        word => ENDINGS.split(' ').any(|ending| word.ends_with(ending)),
    }
}

/// `adminPassword2`, `ADMIN_PASSWORD` and `admin-password` are all `admin`, `password`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let is_lower = |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|near| near.is_lowercase());
        if letter.is_uppercase() && (is_lower(at.checked_sub(1)) || is_lower(Some(at + 1))) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let secret = "db_pass aws_access_key AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD apiKey APIKey GITHUB_TOKEN \
                      UserData.Value properties.adminPassword secret_key_base private_key_pem password2 \
                      user_data_base64 VAULT_CLIENT_TOKEN tag:db-password secrets_manager_token connectionString";
        let plain = "SECRETS_MANAGER_REGION bypass TOKEN_URL PWD OLDPWD ClientToken NextToken Tag.1.Key KeyName \
                     PublicKeyMaterial password_length secret_arn PassRole TOKENIZERS_PARALLELISM max_tokens \
                     AWS_WEB_IDENTITY_TOKEN_FILE kms_key_id secretary compass";
        assert_eq!(secret.split(' ').find(|name| !names_a_secret(name)), None);
        assert_eq!(plain.split(' ').find(|name| names_a_secret(name)), None);
    }
}
