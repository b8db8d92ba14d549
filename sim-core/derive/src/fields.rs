//! The fields of a struct or a variant: their marks, their refusals and their share of the
//! encoding.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Fields, Ident, Member};

pub struct MarkedField {
    pub name: String,
    pub member: Member,
    /// `<Type as State>`, spanned so that a missing implementation points at the field.
    pub state: TokenStream,
    pub blend: bool,
    pub position: bool,
    pub rotation: bool,
    pub whole: bool,
}

pub fn parse(fields: &Fields) -> syn::Result<Vec<MarkedField>> {
    fields.iter().zip(fields.members()).map(|(field, member)| parse_one(field, member)).collect()
}

fn parse_one(source: &syn::Field, member: Member) -> syn::Result<MarkedField> {
    let name = member.to_token_stream().to_string().trim_start_matches("r#").to_owned();
    let ty = &source.ty;
    if let Some(why) = refusal(ty.to_token_stream()) {
        return Err(syn::Error::new_spanned(ty, format!("field `{name}` cannot be State: {why}")));
    }
    let state = quote_spanned!(ty.span()=> <#ty as ::retick::State>);
    let mut field = MarkedField {
        name,
        member,
        state,
        blend: false,
        position: false,
        rotation: false,
        whole: false,
    };
    for attribute in source.attrs.iter().filter(|attribute| attribute.path().is_ident("state")) {
        attribute.parse_nested_meta(|mark| {
            match mark.path.get_ident().map(Ident::to_string).as_deref() {
                Some("blend") => field.blend = true,
                Some("position") => field.position = true,
                Some("rotation") => field.rotation = true,
                Some("whole") => field.whole = true,
                _ => {
                    return Err(mark
                        .error("a field's marks are `blend`, `position`, `rotation` and `whole`"));
                }
            }
            Ok(())
        })?;
    }
    Ok(field)
}

/// Why a type is refused, for the usual mistakes. Any other type fails on the trait bound.
fn refusal(ty: TokenStream) -> Option<&'static str> {
    let mut tokens = ty.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let generic =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == '<');
        let why = match token {
            // An array's length may well mention `usize`.
            TokenTree::Punct(mark) if mark.as_char() == ';' => return None,
            TokenTree::Punct(mark) if mark.as_char() == '&' => {
                Some("a reference cannot be saved; use Entity")
            }
            TokenTree::Group(group) if group.delimiter() != proc_macro2::Delimiter::Brace => {
                refusal(group.stream())
            }
            TokenTree::Ident(word) => match (word.to_string().as_str(), generic) {
                ("f32" | "f64", _) => Some("floats differ between platforms; use Fx"),
                ("usize" | "isize", _) => {
                    Some("its width differs between platforms; use u32 or i32")
                }
                ("String", _)
                | (
                    "Vec" | "VecDeque" | "Box" | "Rc" | "Arc" | "HashMap" | "HashSet" | "BTreeMap",
                    true,
                ) => Some("it lives on the heap; use List<T, N> or an array"),
                _ => None,
            },
            _ => None,
        };
        if why.is_some() {
            return why;
        }
    }
    None
}

/// The bytes that `fields` take.
pub fn size(fields: &[MarkedField]) -> TokenStream {
    let states = fields.iter().map(|field| &field.state);
    quote!((0 #(+ #states::SIZE)*))
}

/// An expression of type `retick::state::Fields` that describes `fields`.
pub fn layout(fields: &[MarkedField]) -> TokenStream {
    let fields =
        fields.iter().map(|MarkedField { name, state, .. }| quote!((#name, #state::LAYOUT)));
    quote!(&[#(#fields),*])
}

fn bindings(fields: &[MarkedField], prefix: &str) -> Vec<Ident> {
    (0..fields.len()).map(|index| format_ident!("{prefix}{index}")).collect()
}

/// A pattern that binds each field of `path` as `<prefix><index>`.
pub fn pattern(path: &TokenStream, fields: &[MarkedField], prefix: &str) -> TokenStream {
    let (members, names) = (fields.iter().map(|field| &field.member), bindings(fields, prefix));
    quote!(#path { #(#members: #names),* })
}

/// Writes the fields bound as `a*` to the front of `out`, and leaves the rest in `out`.
pub fn encode(fields: &[MarkedField]) -> TokenStream {
    let (states, names) = (fields.iter().map(|field| &field.state), bindings(fields, "a"));
    let sizes = states.clone();
    quote!(#(let (field, out) = out.split_at_mut(#sizes::SIZE); #states::encode(#names, field);)*)
}

/// Binds the fields as `a*` from the front of `bytes`, and leaves the rest in `bytes`.
pub fn decode(fields: &[MarkedField]) -> TokenStream {
    let (states, names) = (fields.iter().map(|field| &field.state), bindings(fields, "a"));
    let sizes = states.clone();
    quote!(#(let (field, bytes) = bytes.split_at(#sizes::SIZE); let #names = #states::decode(field)?;)*)
}

/// Whether the fields bound as `a*` equal those bound as `b*`.
pub fn same(fields: &[MarkedField]) -> TokenStream {
    let states = fields.iter().map(|field| &field.state);
    let (left, right) = (bindings(fields, "a"), bindings(fields, "b"));
    quote!(true #(&& #states::same(#left, #right))*)
}

/// Merges into the fields bound as `a*` what changed from `c*` to `b*`, and names the field of a
/// conflict.
pub fn merge(fields: &[MarkedField]) -> TokenStream {
    let merge = |MarkedField { state, whole, .. }: &MarkedField| {
        if *whole { quote!(::retick::state::merge_whole) } else { quote!(#state::merge) }
    };
    let (merges, names) = (fields.iter().map(merge), fields.iter().map(|field| &field.name));
    let [held, new, old] = ["a", "b", "c"].map(|prefix| bindings(fields, prefix));
    quote! {
        #(#merges(#held, #new, #old).map_err(|_| ::retick::state::Conflict { field: #names })?;)*
        ::core::result::Result::Ok(())
    }
}
