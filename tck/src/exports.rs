//! The methods of Java's `Native`.

#![allow(
    unsafe_code,
    reason = "each function is exported under the name that JNI looks for"
)]

use dataflow_ops::prelude::*;
use dataflow_ops::source::{AsSubscriber, SubscriberInlet};
use jni::errors::ThrowRuntimeExAndDefault;
use jni::objects::{JClass, JObject, JString};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use parking_lot::Mutex;

use crate::handles::Handles;
use crate::java::{Downstream, SUBSCRIPTIONS, Thrown, Upstream, keep};
use crate::processor::Processor;
use crate::{RUNTIME, run, shapes};

/// Java's subscribers and processors, each of which begins with `as_subscriber`.
static RECEIVERS: Handles<Receiver> = Handles::new();

struct Receiver {
    inlet: Mutex<SubscriberInlet<i32>>,
    processor: Option<std::sync::Arc<Processor>>,
}

fn receiver(
    window: jint,
    then: impl FnOnce(AsSubscriber<i32>, Capacity) -> Option<Processor>,
) -> jlong {
    let window = Capacity::try_from(window as usize).expect("the TCK's buffers are small");
    let (inlet, items) = as_subscriber("upstream", window);
    RECEIVERS.add(Receiver {
        inlet: Mutex::new(inlet),
        processor: then(items, window).map(Into::into),
    })
}

fn native<T: Default>(mut env: EnvUnowned, body: impl FnOnce(&Env) -> T) -> T {
    let _runtime = RUNTIME.enter();
    env.with_env(|env| jni::errors::Result::Ok(body(env)))
        .resolve::<ThrowRuntimeExAndDefault>()
}

#[jni_mangle("dataflow.tck.Native")]
pub fn subscribe(env: EnvUnowned, _: JClass, shape: JString, elements: jint, to: JObject) {
    native(env, |env| {
        let publisher = shapes::publisher(&shape.to_string(), (elements >= 0).then_some(elements));
        run(publisher, Downstream(keep(env, &to)));
    });
}

#[jni_mangle("dataflow.tck.Native")]
pub fn request(env: EnvUnowned, _: JClass, subscription: jlong, n: jlong) {
    // A request cannot be negative in Rust. Zero breaks the same rule.
    let n = n.try_into().unwrap_or(0);
    native(env, |_| SUBSCRIPTIONS.get(subscription).request(n));
}

#[jni_mangle("dataflow.tck.Native")]
pub fn cancel(env: EnvUnowned, _: JClass, subscription: jlong) {
    native(env, |_| SUBSCRIPTIONS.get(subscription).cancel());
}

#[jni_mangle("dataflow.tck.Native")]
pub fn new_subscriber(env: EnvUnowned, _: JClass, window: jint) -> jlong {
    native(env, |_| {
        receiver(window, |items, _| {
            RUNTIME.spawn(async { items.count().await });
            None
        })
    })
}

#[jni_mangle("dataflow.tck.Native")]
pub fn new_processor(env: EnvUnowned, _: JClass, buffer: jint) -> jlong {
    native(env, |_| {
        receiver(buffer, |items, buffer| Some(Processor::new(items, buffer)))
    })
}

#[jni_mangle("dataflow.tck.Native")]
pub fn subscribe_to_processor(env: EnvUnowned, _: JClass, processor: jlong, to: JObject) {
    native(env, |env| {
        let processor = RECEIVERS.get(processor).processor.clone();
        let processor = processor.expect("only a processor is subscribed to");
        processor.subscribe(Downstream(keep(env, &to)));
    });
}

#[jni_mangle("dataflow.tck.Native")]
pub fn on_subscribe(env: EnvUnowned, _: JClass, receiver: jlong, subscription: JObject) {
    native(env, |env| {
        let subscription = Upstream(keep(env, &subscription));
        RECEIVERS.get(receiver).inlet.lock().attach(subscription);
    });
}

#[jni_mangle("dataflow.tck.Native")]
pub fn on_next(env: EnvUnowned, _: JClass, receiver: jlong, item: jint) {
    native(env, |_| RECEIVERS.get(receiver).inlet.lock().on_next(item));
}

#[jni_mangle("dataflow.tck.Native")]
pub fn on_error(env: EnvUnowned, _: JClass, receiver: jlong, thrown: JObject) {
    native(env, |env| {
        let thrown = Thrown(keep(env, &thrown));
        RECEIVERS.get(receiver).inlet.lock().fail(thrown);
    });
}

#[jni_mangle("dataflow.tck.Native")]
pub fn on_complete(env: EnvUnowned, _: JClass, receiver: jlong) {
    native(env, |_| RECEIVERS.get(receiver).inlet.lock().on_complete());
}
