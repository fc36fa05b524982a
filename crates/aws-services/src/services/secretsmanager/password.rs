//! GetRandomPassword. Like all chance on the embedded cloud, it follows from the seed.

use super::*;

type IsOfType = fn(&char) -> bool;

pub(super) fn generate(scene: &mut Scene, input: &Value) -> Outcome {
    let is_in = |exclusion: &str| input[exclusion] != true;
    let types: [(bool, IsOfType); 5] = [
        (is_in("ExcludeLowercase"), char::is_ascii_lowercase),
        (is_in("ExcludeUppercase"), char::is_ascii_uppercase),
        (is_in("ExcludeNumbers"), char::is_ascii_digit),
        (is_in("ExcludePunctuation"), char::is_ascii_punctuation),
        (input["IncludeSpace"] == true, char::is_ascii_whitespace),
    ];
    let excluded = input["ExcludeCharacters"].as_str().unwrap_or_default();
    let allowed = || (' '..='~').filter(|letter| !excluded.contains(*letter));
    let included = types.into_iter().filter(|(is_included, _)| *is_included);
    let mut required: Vec<Vec<char>> = included.map(|(_, is_of_type)| allowed().filter(is_of_type).collect()).collect();
    let (any, length) = (required.concat(), input["PasswordLength"].as_u64().unwrap_or(32) as usize);
    required.retain(|letters| !letters.is_empty() && input["RequireEachIncludedType"] != false);
    if any.is_empty() {
        return bad_parameter("All characters have been excluded from selection.");
    }
    if length < required.len() {
        return bad_parameter("Password length is too short based on the required types.");
    }
    let mut password = Vec::new();
    for letters in required.iter().chain(std::iter::repeat(&any)).take(length) {
        let [letter, place] =
            [letters.len(), password.len() + 1].map(|bound| scene.random("password") as usize % bound);
        password.insert(place, letters[letter]);
    }
    Ok(json!({"RandomPassword": String::from_iter(password)}))
}
