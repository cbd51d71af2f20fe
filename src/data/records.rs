//! Structs as NumPy's structured types.

use nc_dialects::{Struct, StructField};
use npyz::{DType, Endianness, Field};

use super::npy::{self, normalise, numpy_type};

/// The type that has C's layout. NumPy writes padding as nameless fields of raw bytes.
pub fn dtype(layout: &Struct) -> DType {
    let padding = |bytes: u32| {
        let raw = format!("|V{bytes}").parse().expect("NumPy has this type");
        (bytes > 0).then_some(Field { name: String::new(), dtype: DType::Plain(raw) })
    };
    let (mut fields, mut end) = (Vec::new(), 0);
    for field in &layout.fields {
        let around = |inner, &extent: &u32| DType::Array(extent.into(), Box::new(inner));
        fields.extend(padding(field.offset - end));
        let dtype = field.shape.iter().rev().fold(npy::dtype(&field.element), around);
        fields.push(Field { name: field.name.clone(), dtype });
        end = field.offset + field.bytes();
    }
    fields.extend(padding(layout.bytes - end));
    DType::Record(fields)
}

/// Where the records of a file have each field of a struct. They may be packed, or in another order.
pub struct Records<'s> {
    layout: &'s Struct,
    /// For each field of the struct, its offset and its byte order.
    places: Vec<(usize, Endianness)>,
    pub bytes: usize,
}

impl<'s> Records<'s> {
    /// The error says what the file holds instead.
    pub fn new(layout: &'s Struct, found: &[Field]) -> Result<Records<'s>, String> {
        let (mut places, mut bytes) = (vec![None; layout.fields.len()], 0usize);
        for Field { name, dtype } in found {
            if !name.is_empty() {
                let position =
                    layout.position(name).ok_or(format!("records with the extra field `{name}`"))?;
                let order = byte_order(&layout.fields[position], dtype)
                    .ok_or_else(|| format!("records whose field `{name}` is {}", dtype.descr()))?;
                places[position] = Some((bytes, order));
            }
            bytes = dtype
                .num_bytes()
                .and_then(|size| bytes.checked_add(size))
                .ok_or("records of no fixed size")?;
        }
        let place = |(place, field): (Option<_>, &StructField)| {
            place.ok_or_else(|| format!("records without the field `{}`", field.name))
        };
        let places = places.into_iter().zip(&layout.fields).map(place).collect::<Result<_, _>>()?;
        Ok(Records { layout, places, bytes })
    }

    /// The records in C's layout, with zeros for padding.
    pub fn repack(&self, data: &[u8]) -> Vec<u8> {
        let size = self.layout.bytes as usize;
        let mut structs = vec![0; data.len() / self.bytes * size];
        for (record, target) in data.chunks(self.bytes).zip(structs.chunks_mut(size)) {
            for (field, &(offset, order)) in self.layout.fields.iter().zip(&self.places) {
                let target = &mut target[field.offset as usize..][..field.bytes() as usize];
                target.copy_from_slice(&record[offset..][..target.len()]);
                normalise(target, &field.element, order);
            }
        }
        structs
    }
}

/// `None` unless `dtype` has the field's element and shape.
fn byte_order(field: &StructField, mut dtype: &DType) -> Option<Endianness> {
    for &extent in &field.shape {
        match dtype {
            DType::Array(length, inner) if *length == u64::from(extent) => dtype = inner,
            _ => return None,
        }
    }
    let DType::Plain(found) = dtype else { return None };
    (found.to_string()[1..] == numpy_type(&field.element).0).then(|| found.endianness())
}
