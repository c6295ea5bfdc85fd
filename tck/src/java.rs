//! Java's subscribers, subscriptions and exceptions, as Rust's.

use dataflow_ops::ErrorKind;
use dataflow_ops::prelude::*;
use dataflow_ops::source::SourceSubscription;
use jni::objects::JObject;
use jni::refs::Global;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};

use crate::handles::Handles;

pub static SUBSCRIPTIONS: Handles<Subscription> = Handles::new();

pub type Object = Global<JObject<'static>>;

/// Calls into Java from any thread. The rules let none of these calls throw.
fn with_java<T>(call: impl FnOnce(&mut Env) -> jni::errors::Result<T>) -> T {
    let result = JavaVM::singleton().and_then(|vm| vm.attach_current_thread(call));
    result.unwrap_or_else(|error| panic!("a call into Java failed: {error:?}"))
}

/// Calls a method that returns nothing.
macro_rules! call {
    ($env:expr, $object:expr, $name:literal, $signature:literal $(, $argument:expr)?) => {
        $env.call_method($object, jni_str!($name), jni_sig!($signature), &[$($argument)?])
            .map(drop)
    };
}

/// Keeps `object` beyond the native call that was given it.
pub fn keep(env: &Env, object: &JObject) -> Object {
    env.new_global_ref(object).expect("Java has memory left")
}

/// An exception on its way through a stream. The TCK expects the very same object back.
#[derive(Debug, thiserror::Error)]
#[error("a Java exception")]
pub struct Thrown(pub Object);

/// A `Downstream` of Java's.
pub struct Downstream(pub Object);

impl Subscriber<i32> for Downstream {
    fn on_subscribe(&mut self, subscription: Subscription) {
        let handle = JValue::Long(SUBSCRIPTIONS.add(subscription));
        with_java(|env| call!(env, &self.0, "onSubscribe", "(J)V", handle));
    }

    fn on_next(&mut self, item: i32) {
        with_java(|env| call!(env, &self.0, "onNext", "(I)V", JValue::Int(item)));
    }

    fn on_error(&mut self, error: Error) {
        with_java(|env| {
            if let Some(Thrown(thrown)) = error.downcast_ref() {
                let thrown = JValue::Object(thrown);
                return call!(env, &self.0, "onError", "(Ljava/lang/Throwable;)V", thrown);
            }
            let text = env.new_string(error.to_string())?;
            let text = JValue::Object(&text);
            match error.kind() {
                ErrorKind::Refused => {
                    call!(env, &self.0, "onRefused", "(Ljava/lang/String;)V", text)
                }
                _ => call!(env, &self.0, "onFailed", "(Ljava/lang/String;)V", text),
            }
        });
    }

    fn on_complete(&mut self) {
        with_java(|env| call!(env, &self.0, "onComplete", "()V"));
    }
}

/// A `Subscription` of Java's.
pub struct Upstream(pub Object);

impl SourceSubscription for Upstream {
    fn request(&mut self, n: u64) {
        let n = JValue::Long(n.try_into().expect("a window is far smaller"));
        with_java(|env| call!(env, &self.0, "request", "(J)V", n));
    }

    fn cancel(&mut self) {
        with_java(|env| call!(env, &self.0, "cancel", "()V"));
    }
}
