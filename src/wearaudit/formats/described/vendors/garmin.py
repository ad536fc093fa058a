"""Garmin Connect's export of an account: JSON files in the folders of DI_CONNECT."""

from wearaudit.formats.described.description import Column, Layout, Mark, Other, Time, Vendor

# Older exports wrap each date in an object.
_DAY = Time("calendarDate|calendarDate.date")

VENDOR = Vendor(
    "Garmin Connect",
    marks=(Mark(r"udsfile_[^/]*\.json$"), Mark(r"_(sleepdata|summarizedactivities)\.json$")),
    folders=r"di_connect(?:/di-[^/]+)?|di-connect-[^/]+|di_[a-z_]+|it_[a-z_]+|customer_data|inreach|aviationcloud",
    download=r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}_\d+",
    stems=r"UDSFile_.*|\d{4}-\d\d-\d\d_.*sleepData|[^_]*@.*|(_\d+)?_summarizedActivities",
    identifiers={
        "userProfilePK|userProfileId|userId|userName|displayName|profileId": "subject field",
        "deviceId|unitId": "device serial",
        "name|description": "free text",
        "birthDate|dateOfBirth": "birth date",
        "*Latitude|*Longitude|locationName": "place",
    },
    ignore="*uuid*|*Id|*Pk|*version|source|rulePk|*Gmt|*Gmt.date|*Local|*Local.date|*Timestamp*|calendarDate*"
    "|durationInMilliseconds|includes*|retro|*DateTime|*Offset*",
    never_negative="stress|breath|respiration",
    others=(Other(r"\.(png|jpe?g)$", "subject field", "picture"),),
    layouts=(
        Layout(
            file="udsfile_",
            time=_DAY,
            zone=Time("wellnessStartTimeGmt*", utc=True, offset="wellnessStartTimeLocal*"),
            skip={"includesWellnessData": "false"},
            ignore="wellness*Kilocalories|wellnessDistanceMeters",
            measures={
                "steps": "totalSteps",
                "distance": Column("totalDistanceMeters", "m"),
                "calories": "totalKilocalories",
                "active_calories": "activeKilocalories",
                "basal_calories": "bmrKilocalories",
                "fairly_active_minutes": "moderateIntensityMinutes",
                "very_active_minutes": "vigorousIntensityMinutes",
                # The plain restingHeartRate is a mean over a week.
                "resting_heart_rate": "currentDayRestingHeartRate|restingHeartRate",
                "min_heart_rate": "minHeartRate",
                "max_heart_rate": "maxHeartRate",
                "oxygen_saturation": "averageSpo2Value",
                "stress": "allDayStress.aggregatorList.TOTAL.averageStressLevel",
                "max_stress": "allDayStress.aggregatorList.TOTAL.maxStressLevel",
            },
        ),
        Layout(
            "sleep",
            file="_sleepdata",
            time=_DAY,
            start=Time("sleepStartTimestampGMT*", utc=True),
            end=Time("sleepEndTimestampGMT*", utc=True),
            episode="sleep",
            rows="episode",
            length="bed_minutes",
            measures={
                "sleep_minutes": Column("deepSleepSeconds + lightSleepSeconds + remSleepSeconds", "s"),
                **{
                    f"{stage}_minutes": Column(f"{stage}SleepSeconds", "s")
                    for stage in ("deep", "light", "rem")
                },
                "awake_minutes": Column("awakeSleepSeconds", "s"),
                "breathing_rate": "averageRespiration",
                "sleep_score": "sleepScores.overallScore",
            },
        ),
        Layout(
            "workout",
            file="_summarizedactivities",
            time=Time("startTimeLocal"),
            start=Time("startTimeLocal"),
            episode="workout",
            rows="episode",
            count="workout_count",
            measures={
                "workout_minutes": Column("duration", "ms"),
                "workout_distance": Column("distance", "cm"),
            },
        ),
        Layout("health", file="_healthstatusdata", time=_DAY, measures={"hrv": "metrics.HRV.value"}),
        Layout(
            "body",
            file=r"_userbiometrics\.",
            time=Time("metaData.calendarDate*"),
            versions=True,
            measures={"weight_kg": Column("weight.weight", "g")},
            traits={"height_cm": "height"},
        ),
        Layout(file=r"/(user_profile|customer)\.json$", traits={"sex": "gender"}),
        # Training status, fitness age, hydration and the like have a record for each day.
        Layout(
            file=r"/[\d_-]*(?P<name>[a-z][a-z0-9]*)[\d_-]*\.json$", fallback=True, time=_DAY, rows="reading"
        ),
        Layout(
            file=r"setting|profile|consent|device|zones|goal|gear|workout\.|plan|calendar|social|di-connect-user/"
            r"|/(customer_data|it_[a-z_]+)/",
            fallback=True,
        ),
    ),
)
