//! `#[derive(State)]` for Retick. Use it through the `retick` crate, which documents it.

mod enums;
mod fields;
mod structs;

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_macro_input, parse_quote};

/// Implements `retick::State` for a struct or an enum.
#[proc_macro_derive(State, attributes(state))]
pub fn derive_state(input: TokenStream) -> TokenStream {
    expand(parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

fn expand(mut input: DeriveInput) -> syn::Result<proc_macro2::TokenStream> {
    let items = match &input.data {
        Data::Struct(data) => structs::items(&input, &data.fields)?,
        Data::Enum(data) => enums::items(&input, data)?,
        Data::Union(_) => {
            return Err(syn::Error::new_spanned(
                &input.ident,
                "a union cannot be State: use an enum",
            ));
        }
    };
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::retick::State));
    }
    let name = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        #[allow(unused_variables, unused_mut, unreachable_patterns)]
        impl #generics ::retick::State for #name #arguments #bounds { #items }
    })
}
