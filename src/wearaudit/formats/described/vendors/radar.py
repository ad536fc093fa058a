"""RADAR-base's output: a folder for each user, in it one for each topic, and a file for each hour in UTC."""

from wearaudit.data.study import DAY, HOUR, MINUTE
from wearaudit.formats.described.description import Mark, Other, Time, Vendor, VendorColumn, VendorLayout

_WHEN = Time("time", utc=True)
_TOPIC = r"/(?:android_|connect_|push_|apple_)?(?P<name>[^/]+)/[^/]+$"
_SIGNALS = {
    "acceleration": {"acc_x": "x", "acc_y": "y", "acc_z": "z"},
    "gyroscope": {"gyro_x": "x", "gyro_y": "y", "gyro_z": "z"},
    "magnetic_field": {"mag_x": "x", "mag_y": "y", "mag_z": "z"},
    "e4_blood_volume_pulse": {"ppg": "bloodVolumePulse"},
    "e4_electrodermal_activity": {"eda": "electroDermalActivity"},
    "e4_temperature": {"temp": "temperature"},
    "e4_inter_beat_interval": {"ibi": "interBeatInterval"},
}

VENDOR = Vendor(
    "RADAR-base",
    marks=(
        Mark(text=r"^(?=.*\bkey\.user.?Id\b)(?=.*\bvalue\.)"),
        Mark(r"/schema-[^/]+\.json$", r"org\.radar(cns|base)"),
    ),
    stems=".*",
    pooled=True,
    prefixes=r"key\.|value\.",
    person="userId",
    identifiers={"sourceId": "device serial", "latitude|longitude|altitude": "place"},
    ignore="projectId|timeReceived|timeInterval|timeNotification|timeCompleted|*version",
    others=(Other(r"/schema-[^/]+\.json$", "harmless", "schemas"),),
    layouts=(
        VendorLayout(
            file="time_zone/", zone=Time("time|timeReceived", utc=True, offset="offset|timeZoneOffset")
        ),
        *(
            VendorLayout(file=f"{topic}/[^/]+$", time=_WHEN, channels=named)
            for topic, named in _SIGNALS.items()
        ),
        # A tracker is worn more than the phone is carried, so its steps come first.
        VendorLayout(
            file=r"fitbit_intraday_(?P<name>steps|calories|heart_rate)/",
            time=_WHEN,
            step=MINUTE,
            rows="reading",
            measures={"steps": "steps", "calories": "calories", "heart_rate": "heartRate"},
        ),
        VendorLayout(
            file="fitbit_resting_heart_rate/",
            time=Time("date"),
            versions=True,
            measures={"resting_heart_rate": "restingHeartRate"},
        ),
        VendorLayout(
            "sleep",
            file="fitbit_sleep_(stages?|classic)/",
            time=Time("dateTime", shift=6 * HOUR),
            rows="reading",
            by="level",
            measures={"level_{}_minutes": VendorColumn("duration", "s")},
        ),
        VendorLayout(file=r"/(?P<name>questionnaire[^/]*)/[^/]+$", time=_WHEN, step=DAY, rows="reading"),
        VendorLayout(
            file=_TOPIC,
            fallback=True,
            time=_WHEN,
            step=MINUTE,
            rows="reading",
            source="sourceId",
            measures={"steps": "steps", "heart_rate": "heartRate"},
        ),
        VendorLayout(file=_TOPIC, fallback=True, time=Time("timeReceived", utc=True), rows="reading"),
    ),
)
