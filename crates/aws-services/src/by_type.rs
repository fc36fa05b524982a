//! One value of each type, so that a service can keep state without a field in a shared structure.

use std::any::{Any, TypeId};
use std::collections::HashMap;

#[derive(Default)]
pub struct ByType(HashMap<TypeId, Box<dyn Kept>>);

trait Kept: Any + Send {
    fn copy(&self) -> Box<dyn Kept>;
}

impl<T: Any + Clone + Send> Kept for T {
    fn copy(&self) -> Box<dyn Kept> {
        Box::new(self.clone())
    }
}

impl Clone for ByType {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|(key, kept)| (*key, (**kept).copy())).collect())
    }
}

impl ByType {
    pub fn get<T: Any>(&self) -> Option<&T> {
        (&**self.0.get(&TypeId::of::<T>())? as &dyn Any).downcast_ref()
    }

    pub fn get_mut<T: Any + Clone + Default + Send>(&mut self) -> &mut T {
        let kept = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        (&mut **kept as &mut dyn Any).downcast_mut().expect("a value is kept under its own type")
    }
}
