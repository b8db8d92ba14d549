//! `State` for a struct: its fields one after another, and what their marks ask for.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Fields};

use crate::fields::{self, MarkedField};

pub fn items(input: &DeriveInput, source: &Fields) -> syn::Result<TokenStream> {
    let fields = fields::parse(source)?;
    let name = input.ident.to_string();
    let (size, layout) = (fields::size(&fields), fields::layout(&fields));
    let (left, right) = (
        fields::pattern(&quote!(Self), &fields, "a"),
        fields::pattern(&quote!(Self), &fields, "b"),
    );
    let (encode, decode, same) =
        (fields::encode(&fields), fields::decode(&fields), fields::same(&fields));
    let (marks, blend) = (marks(input)?, blend(&fields));
    let (in_place, merge) =
        (marks.pod.then(|| in_place(&fields)), (!marks.whole).then(|| merge(&fields)));
    let position = place(&fields, "position", |field| field.position)?;
    let rotation = place(&fields, "rotation", |field| field.rotation)?;
    Ok(quote! {
        const LAYOUT: ::retick::state::Layout = ::retick::state::Layout::Struct(#name, #layout);
        const SIZE: usize = #size;
        #[inline]
        fn encode(&self, out: &mut [u8]) { let out = &mut out[..Self::SIZE]; let #left = self; #encode }
        #[inline]
        fn decode(bytes: &[u8]) -> ::core::result::Result<Self, ::retick::state::DecodeError> {
            ::retick::state::DecodeError::unless_sized::<Self>(bytes)?;
            #decode
            ::core::result::Result::Ok(#left)
        }
        #[inline]
        fn same(&self, other: &Self) -> bool { let (#left, #right) = (self, other); #same }
        #in_place #merge #blend #position #rotation
    })
}

/// The marks on the struct itself.
#[derive(Default)]
struct Marks {
    pod: bool,
    whole: bool,
}

fn marks(input: &DeriveInput) -> syn::Result<Marks> {
    let mut marks = Marks::default();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("state")) {
        attribute.parse_nested_meta(|mark| {
            match mark.path.get_ident().map(syn::Ident::to_string).as_deref() {
                Some("pod") => marks.pod = true,
                Some("whole") => marks.whole = true,
                _ => return Err(mark.error("a struct's marks are `pod` and `whole`")),
            }
            Ok(())
        })?;
    }
    Ok(marks)
}

/// MarkedField by field, where the trait's default takes the value as a whole.
fn merge(fields: &[MarkedField]) -> TokenStream {
    let [held, new, old] =
        ["a", "b", "c"].map(|prefix| fields::pattern(&quote!(Self), fields, prefix));
    let merge = fields::merge(fields);
    quote! {
        #[inline]
        fn merge(&mut self, new: &Self, old: &Self) -> ::core::result::Result<(), ::retick::state::Conflict> {
            let (#held, #new, #old) = (self, new, old);
            #merge
        }
    }
}

/// `#[state(pod)]`: the struct's memory is its encoding, where each field's is.
fn in_place(fields: &[MarkedField]) -> TokenStream {
    let states = fields.iter().map(|field| &field.state);
    quote! {
        #[inline]
        fn encoded_in_place(rows: &[Self]) -> ::core::option::Option<&[u8]> {
            #(#states::encoded_in_place(&[])?;)*
            ::retick::state::pod_bytes(rows)
        }
    }
}

fn blend(fields: &[MarkedField]) -> TokenStream {
    let (blended, plain): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.blend);
    let (states, members): (Vec<_>, Vec<_>) =
        blended.iter().map(|field| (&field.state, &field.member)).unzip();
    let (plain_states, plain): (Vec<_>, Vec<_>) =
        plain.iter().map(|field| (&field.state, &field.member)).unzip();
    let checks = blended.iter().map(|MarkedField { name, state, .. }| {
        let message = format!(
            "field `{name}` cannot blend: use Fx, a vector, a rotation or a struct with blend fields"
        );
        quote_spanned!(state.span()=> assert!(#state::BLEND_LANES > 0, #message);)
    });
    quote! {
        const BLEND_LANES: usize = { #(#checks)* 0 #(+ #states::BLEND_LANES)* };
        #[inline]
        fn difference(&self, from: &Self, out: &mut [::retick::math::Fx]) {
            #(let (lanes, out) = out.split_at_mut(#states::BLEND_LANES);
              #states::difference(&self.#members, &from.#members, lanes);)*
        }
        #[inline]
        fn nudge(&mut self, by: &[::retick::math::Fx]) {
            #(let (lanes, by) = by.split_at(#states::BLEND_LANES); #states::nudge(&mut self.#members, lanes);)*
        }
        fn adopt(&mut self, new: &Self, old: &Self, blended_too: bool) {
            #(#states::adopt(&mut self.#members, &new.#members, &old.#members, blended_too);)*
            #(#plain_states::adopt(&mut self.#plain, &new.#plain, &old.#plain, true);)*
        }
    }
}

/// Hands on the position or the rotation of the one field that is marked with it.
fn place(
    fields: &[MarkedField],
    mark: &str,
    marked: fn(&MarkedField) -> bool,
) -> syn::Result<TokenStream> {
    let mut found = fields.iter().filter(|field| marked(field));
    let Some(MarkedField { name, member, state, .. }) = found.next() else { return Ok(quote!()) };
    if let Some(second) = found.next() {
        let message =
            format!("fields `{name}` and `{}` are both marked `{mark}`: keep one", second.name);
        return Err(syn::Error::new_spanned(&second.member, message));
    }
    let (flag, method, output, allowed) = match mark {
        "position" => {
            (quote!(HAS_POSITION), quote!(marked_position), quote!(math::Vec3), "Vec2 or Vec3")
        }
        _ => {
            (quote!(HAS_ROTATION), quote!(marked_rotation), quote!(state::Rotation), "Rot2 or Quat")
        }
    };
    let message = format!("field `{name}` cannot be a {mark}: use {allowed}");
    Ok(quote! {
        const #flag: bool = { assert!(#state::#flag, #message); true };
        #[inline]
        fn #method(&self) -> ::core::option::Option<::retick::#output> { #state::#method(&self.#member) }
    })
}
