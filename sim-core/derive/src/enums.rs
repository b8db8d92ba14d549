//! `State` for an enum: the variant's index, its fields, then zeros up to the largest variant.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, DeriveInput};

use crate::fields;

pub fn items(input: &DeriveInput, data: &DataEnum) -> syn::Result<TokenStream> {
    if !(1..=256).contains(&data.variants.len()) {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "a State enum has 1 to 256 variants; for none, use ()",
        ));
    }
    let name = input.ident.to_string();
    let (mut layouts, mut sizes, mut tags) = (vec![], vec![], vec![]);
    let (mut encodes, mut decodes, mut sames, mut merges) = (vec![], vec![], vec![], vec![]);
    for (variant, tag) in data.variants.iter().zip(0..=u8::MAX) {
        let fields = fields::parse(&variant.fields)?;
        if let Some(field) =
            fields.iter().find(|field| field.blend || field.position || field.rotation)
        {
            return Err(syn::Error::new_spanned(
                variant,
                format!("field `{}`: only a struct's fields take marks", field.name),
            ));
        }
        let (ident, label) = (&variant.ident, variant.ident.to_string());
        let path = quote!(Self::#ident);
        let (left, right) =
            (fields::pattern(&path, &fields, "a"), fields::pattern(&path, &fields, "b"));
        let (encode, decode, same) =
            (fields::encode(&fields), fields::decode(&fields), fields::same(&fields));
        let layout = fields::layout(&fields);
        layouts.push(quote!((#label, #layout)));
        sizes.push(fields::size(&fields));
        tags.push(quote!(#path { .. } => #tag));
        encodes.push(quote!(#left => { #encode out.fill(0); }));
        decodes.push(quote!(#tag => { #decode (#left, bytes) }));
        sames.push(quote!((#left, #right) => #same));
        let (old, merge) = (fields::pattern(&path, &fields, "c"), fields::merge(&fields));
        merges.push(quote!((#left, #right, #old) => { #merge }));
    }
    Ok(quote! {
        const LAYOUT: ::retick::state::Layout = ::retick::state::Layout::Enum(#name, &[#(#layouts),*]);
        const SIZE: usize = { let mut most = 0; #(if #sizes > most { most = #sizes; })* 1 + most };
        #[inline]
        fn encode(&self, out: &mut [u8]) {
            out[0] = <Self as ::retick::State>::variant(self);
            let out = &mut out[1..<Self as ::retick::State>::SIZE];
            match self { #(#encodes)* }
        }
        fn decode(bytes: &[u8]) -> ::core::result::Result<Self, ::retick::state::DecodeError> {
            ::retick::state::DecodeError::unless_sized::<Self>(bytes)?;
            let (tag, bytes) = (bytes[0], &bytes[1..]);
            let (value, unused) = match tag {
                #(#decodes)*
                _ => return ::core::result::Result::Err(::retick::state::DecodeError::Variant { of: #name, tag }),
            };
            ::retick::state::DecodeError::unless_zero(#name, unused)?;
            ::core::result::Result::Ok(value)
        }
        #[inline]
        fn same(&self, other: &Self) -> bool { match (self, other) { #(#sames,)* _ => false } }
        #[inline]
        fn merge(&mut self, new: &Self, old: &Self) -> ::core::result::Result<(), ::retick::state::Conflict> {
            match (self, new, old) { #(#merges)* (held, ..) => ::retick::state::merge_whole(held, new, old) }
        }
        #[inline]
        fn variant(&self) -> u8 { match self { #(#tags),* } }
    })
}
